import { z } from 'zod';
import { text } from '../fields.ts';

export const xmlName = z
  .string()
  .regex(/^(?!xmlns$)[\p{L}_][\p{L}\p{M}\p{Nd}_.·-]*$/u, 'must be the name of an XML element, with no prefix');

export const xmlField = z.strictObject({
  name: text.describe('The name of the member in JSON.'),
  xmlName: text.optional().describe('Its name in XML, or `#text` for the text of its parent. Default: `name`.'),
  namespace: z.string().optional().describe('Its namespace. Default: that of its type; none for an attribute.'),
  type: text.optional().describe('`number`, `boolean`, `list` (of words), or a key of `types`. Default: text.'),
  repeated: z.boolean().optional().describe('It is a list, however often the element occurs.'),
  attribute: z.boolean().optional().describe('It is an attribute.'),
  wrapper: xmlName.optional().describe('An element to write around the repeated ones.'),
});

export const xmlTypes = z
  .record(
    z.string(),
    z.strictObject({
      namespace: z.string().optional().describe('The namespace of its elements. Default: that of their parent.'),
      xsiType: z
        .strictObject({
          name: xmlName.describe('The name of the type in its schema.'),
          namespace: z.string().describe('The namespace of that schema.'),
        })
        .optional()
        .describe('For a subtype, which an object chooses with `_type`: what `xsi:type` calls it.'),
      fields: z.array(xmlField).describe('Its members, in the order that XML wants them.'),
    }),
  )
  .optional()
  .describe('The types that fields refer to.');
