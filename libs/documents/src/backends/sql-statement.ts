export type SqlDialect = 'postgres' | 'mysql';

/** A statement as its driver takes it. */
export interface SqlStatement {
  text: string;
  /** The argument for each of the driver's placeholders. */
  parameters: string[];
  /** The statement without its comments, strings and quoted names. */
  code: string;
}

/** Comments, strings and quoted names, in which a colon is only a colon. */
const QUOTED: Record<SqlDialect, RegExp> = {
  postgres: /--.*|\/\*[^]*?\*\/|\b[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|\$(?<tag>[A-Za-z_]\w*|)\$[^]*?\$\k<tag>\$/,
  mysql: /--\s.*|#.*|\/\*[^]*?\*\/|'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|`[^`]*`/,
};
const PARAMETER = /(?<![:\w]):([A-Za-z_]\w*)/;

export function sqlDialectOf(url: string): SqlDialect {
  return url.startsWith('postgres') ? 'postgres' : 'mysql';
}

export function parseSqlStatement(statement: string, dialect: SqlDialect): SqlStatement {
  const parameters: string[] = [];
  const tokens = new RegExp(`${PARAMETER.source}|${QUOTED[dialect].source}`, 'g');
  const text = statement.replace(tokens, (token, name: string | undefined) => {
    if (name === undefined) return token;
    if (dialect === 'mysql' || !parameters.includes(name)) parameters.push(name);
    return dialect === 'mysql' ? '?' : `$${parameters.indexOf(name) + 1}`;
  });
  return { text, parameters, code: statement.replace(new RegExp(QUOTED[dialect], 'g'), ' ').trim() };
}
