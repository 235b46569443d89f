import { SaxesParser } from 'saxes';
import { serve, type System } from './http.ts';

const REGISTER = new Map([
  ['DE123456789', 'Alpine Alloys GmbH'],
  ['FR12345678901', 'Rubber Works SARL'],
]);

/** The register of VAT numbers: a SOAP 1.1 service. */
export function startTaxOffice(): Promise<System> {
  return serve((app) => {
    app.addContentTypeParser('text/xml', { parseAs: 'string' }, (_request, body, done) => done(null, body));
    app.post<{ Body: string }>('/vat', ({ body }, reply) => {
      const trader = REGISTER.get(textOf('VatNumber', body));
      return reply.type('text/xml').send(`
        <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>
          <CheckVatResponse xmlns="urn:acme:tax">
            <Valid>${trader !== undefined}</Valid><TraderName>${trader ?? 'unknown'}</TraderName>
          </CheckVatResponse>
        </s:Body></s:Envelope>`);
    });
  });
}

function textOf(element: string, xml: string): string {
  const parser = new SaxesParser({ xmlns: true });
  let latest = '';
  let found = '';
  parser.on('text', (text) => (latest = text));
  parser.on('closetag', ({ local }) => (found = local === element ? latest : found));
  parser.write(xml).close();
  return found;
}
