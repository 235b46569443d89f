import { z } from 'zod';
import { httpUrl, leavesOf, secretName, template, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';
import { xmlField, xmlName, xmlTypes } from './xml-layout.ts';

export const soap = backendType({
  backend: z
    .strictObject({
      ...backendFields,
      type: z.literal('soap').describe('A SOAP service.'),
      url: httpUrl.describe('The endpoint.'),
      health: text.startsWith('/').optional().describe('A path that answers 2xx while the backend is healthy.'),
      version: z
        .preprocess((value) => (typeof value === 'number' ? String(value) : value), z.enum(['1.1', '1.2']))
        .default('1.1')
        .describe('The version of SOAP.'),
      namespace: z.string().default('').describe('The namespace of its operations and headers.'),
      qualified: z.boolean().default(true).describe('The elements within an operation are in that namespace too.'),
      addressing: z.boolean().default(false).describe('Sends the headers of WS-Addressing 1.0.'),
      usernameToken: z
        .enum(['text', 'digest'])
        .optional()
        .describe('Sends the `basic` credential of `auth` as a WS-Security user token, with this kind of password.'),
      secretHeaders: z
        .record(xmlName, z.union([secretName, z.record(xmlName, secretName)]))
        .optional()
        .describe('SOAP headers that hold credentials: each names a secret, or has elements that do.'),
    })
    .refine(({ usernameToken, auth }) => !usernameToken || auth?.type === 'basic', {
      error: 'needs "auth" of type basic, which gives the user name and the password',
      path: ['usernameToken'],
    }),
  call: z.strictObject({
    operation: xmlName.describe('The operation, which names the element in the envelope’s body.'),
    action: z
      .string()
      .regex(/^[ !#-[\]-~]*$/, 'must be ASCII, with no quote or backslash')
      .optional()
      .describe('The SOAP action. Default: the namespace, a slash and the operation.'),
    body: template.optional().describe('Its content, as a tree whose leaves are CEL. Default: the arguments.'),
    headers: z.record(xmlName, template).optional().describe('SOAP headers, as trees whose leaves are CEL.'),
    xml: z
      .strictObject({
        request: z
          .union([xmlField, z.array(xmlField)])
          .optional()
          .describe('The element that holds `body`; or a list, if its members lie directly in the envelope’s body.'),
        headers: z.array(xmlField).optional().describe('The elements of `headers`.'),
        response: text.optional().describe('The type of the element that answers.'),
        types: xmlTypes,
      })
      .optional()
      .describe('Order, namespaces and types, as `import wsdl` takes them from the service’s schema.'),
  }),
  leaves: ({ body, headers }) => [...leavesOf(body, ['body']), ...leavesOf(headers, ['headers'])],
});
