/** How one member of a JSON object appears in XML. */
export interface XmlField {
  /** The member's name. `#text` is the text of the element itself. */
  name: string;
  /** The name in XML, where it differs. */
  xmlName?: string | undefined;
  namespace?: string | undefined;
  /** `number`, `boolean`, `list` (words with spaces between), or a key of the types. Default: text. */
  type?: string | undefined;
  repeated?: boolean | undefined;
  attribute?: boolean | undefined;
  /** An element around the repeated ones. */
  wrapper?: string | undefined;
}

/** The members of an object, in the order that XML wants them. */
export interface XmlType {
  /** Of its child elements. Default: that of the element itself. */
  namespace?: string | undefined;
  /** For a subtype: what `xsi:type` calls it. */
  xsiType?: { name: string; namespace: string } | undefined;
  fields: XmlField[];
}

export type XmlTypes = Record<string, XmlType>;

/** The member that names an object's subtype. */
export const TYPE_KEY = '_type';
export const TEXT_KEY = '#text';
export const XSI = 'http://www.w3.org/2001/XMLSchema-instance';
