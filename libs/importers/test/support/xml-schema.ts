import { validateXML } from 'xmllint-wasm';

const SCHEMA = /<(\w+:)?schema\b[^]*?<\/\1schema>/g;

/**
 * What libxml2 finds wrong with the bodies of these envelopes, by the schemas within a WSDL document. They are cut out
 * as text, so that nothing of the importer takes part.
 */
export async function xmlSchemaErrors(
  wsdl: string,
  envelopes: string[],
  files: Record<string, string> = {},
): Promise<string[]> {
  const outer = /<(\w+:)?definitions\b[^>]*>/.exec(wsdl)![0].match(/ xmlns:\w+="[^"]*"/g)!;
  const schemas = wsdl.match(SCHEMA)!.map((text, at) => {
    const start = /^[^>]*/.exec(text)![0];
    const inherited = outer.filter((declaration) => !start.includes(declaration.split('=')[0] + '='));
    const namespace = /targetNamespace="([^"]*)"/.exec(start)![1];
    return { fileName: `${at}.xsd`, namespace, contents: text.replace(start, start + inherited.join('')) };
  });
  const located = (whole: string, namespace: string) => {
    const file = schemas.find((schema) => schema.namespace === namespace)?.fileName;
    return file ? `${whole} schemaLocation="${file}"` : whole;
  };
  const preload = [
    ...schemas.map(({ fileName, contents }) => ({
      fileName,
      contents: contents.replace(/import namespace="([^"]*)"/g, located),
    })),
    ...Object.entries(files).map(([fileName, contents]) => ({ fileName, contents })),
  ];
  const imports = schemas.map(
    ({ namespace, fileName }) => `<import namespace="${namespace}" schemaLocation="${fileName}"/>`,
  );
  const xml = envelopes.map((text, at) => ({
    fileName: `${at}.xml`,
    contents: /<soap:Body>([^]*)<\/soap:Body>/.exec(text)![1]!,
  }));
  const schema = `<schema xmlns="http://www.w3.org/2001/XMLSchema">${imports.join('')}</schema>`;
  const { valid, rawOutput } = await validateXML({ xml, schema, preload });
  return valid ? [] : rawOutput.split('\n').filter((line) => !line.endsWith(' validates'));
}
