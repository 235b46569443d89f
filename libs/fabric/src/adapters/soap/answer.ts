import type { CallOf } from '#documents';
import { isJsonObject } from '#json';
import { scalarText } from '#media';
import { parseXml, XmlError, XmlReader, type XmlElement } from '#xml';
import { checkStatus, type HttpResponse } from '../../http/response.ts';
import { secretsIn, withoutSecrets } from '../../results/redaction.ts';
import type { Answer } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';
import { httpError, textOf } from '../rest/answer.ts';
import { ENVELOPES } from './envelope.ts';

/** The answer is the content of the element in the envelope's body; a fault is an error. */
export function compileAnswer({ xml }: CallOf<'soap'>): (response: HttpResponse, hidden: string[]) => Answer {
  const reader = new XmlReader(xml?.types);
  const answerOf = (response: HttpResponse): Answer => {
    checkStatus(response);
    const body = bodyOf(response);
    const [first, second] = body?.children ?? [];
    if (first?.name === 'Fault' && first.namespace === body?.namespace) return faultOf(first, reader);
    if (response.status >= 300) return httpError(response);
    if (!body || !first) return { kind: 'value', value: {} };
    const value = second ? reader.read(body) : reader.read(first, xml?.response);
    return { kind: 'value', value: isJsonObject(value) ? value : value === '' ? {} : { [first.name]: value } };
  };
  return (response, hidden) => {
    const answer = answerOf(response);
    if (answer.kind === 'error') return { kind: 'error', text: withoutSecrets(answer.text, hidden) };
    if (answer.kind !== 'value' || hidden.length === 0) return answer;
    const text = JSON.stringify(answer.value);
    return { kind: 'json', text: withoutSecrets(text, secretsIn(text, hidden)) };
  };
}

/** A one-way operation answers with nothing, and a server's own error page is no envelope. */
function bodyOf(response: HttpResponse): XmlElement | undefined {
  if (response.body.length === 0) return undefined;
  try {
    const envelope = parseXml(textOf(response));
    const body = Object.values(ENVELOPES).includes(envelope.namespace) ? child(envelope, 'Body') : undefined;
    if (!body) throw new XmlError('it has no envelope.');
    return body;
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    if (response.status >= 300) return undefined;
    throw new BackendFailure('bad_answer', "The backend's answer is not a SOAP envelope.", error);
  }
}

function faultOf(fault: XmlElement, reader: XmlReader): Answer {
  const code = child(fault, 'Code');
  const codes = [child(fault, 'faultcode'), child(code, 'Value'), child(child(code, 'Subcode'), 'Value')];
  const label = codes.flatMap((element) => element?.text.trim().split(':').at(-1) ?? []).join('.');
  const reason = (child(fault, 'faultstring') ?? child(child(fault, 'Reason'), 'Text'))?.text.trim() ?? '';
  const detail = child(fault, 'detail') ?? child(fault, 'Detail');
  const more = detail ? scalarText(reader.read(detail)).trim() : '';
  return { kind: 'error', text: `The backend answered with a fault (${label}): ${reason}${more && ` ${more}`}` };
}

function child(parent: XmlElement | undefined, name: string): XmlElement | undefined {
  return parent?.children.find((element) => element.name === name);
}
