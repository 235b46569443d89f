import { erase } from '#records';
import { fieldOf, FIELDS } from '../trail/block-index.ts';
import type { Found } from '../trail/reader.ts';

const SEVERITY = { info: 9, warn: 13 };
const TRACE_ID = /^[\da-f]{32}$/;

/** An ExportLogsServiceRequest in OTLP's JSON encoding. The body of each log is the record's own line. */
export function logsOf(records: readonly Found[], withArguments: boolean): string {
  const logRecords = records.map(({ seq, line, record }) => ({
    timeUnixNano: `${Date.parse(record.time)}000000`,
    severityNumber: record.kind === 'call' && record.outcome !== 'allow' ? SEVERITY.warn : SEVERITY.info,
    eventName: `mcpbus.${record.kind}`,
    traceId: record.kind === 'call' && TRACE_ID.test(record.trace) ? record.trace : undefined,
    body: { stringValue: withArguments ? line : erase(line) },
    attributes: [
      { key: 'mcpbus.seq', value: { intValue: String(seq) } },
      ...FIELDS.filter((field) => fieldOf(record, field)).map((field) =>
        attribute(`mcpbus.${field}`, fieldOf(record, field)),
      ),
    ],
  }));
  const resource = { attributes: [attribute('service.name', 'mcpbus')] };
  return JSON.stringify({ resourceLogs: [{ resource, scopeLogs: [{ scope: { name: 'mcpbus.audit' }, logRecords }] }] });
}

/** A receiver may refuse a whole request for one string that is not Unicode. */
function attribute(key: string, value: string): object {
  return { key, value: { stringValue: value.toWellFormed() } };
}
