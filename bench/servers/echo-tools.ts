export interface EchoTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: object;
}

/** The tools of the echo server. The bus declares the same ones, so that both list the same text. */
export function echoTools(count: number): EchoTool[] {
  return Array.from({ length: count }, (_, index) => ({
    name: index === 0 ? 'echo' : `echo_${index}`,
    description: 'Returns the message that it is given.',
    inputSchema: {
      type: 'object',
      properties: { message: { type: 'string' }, amount: { type: 'number' }, padding: { type: 'integer' } },
      required: ['message'],
    },
  }));
}
