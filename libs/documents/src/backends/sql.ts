import { z } from 'zod';
import { isJsonObject } from '#json';
import { text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';
import { parseSqlStatement, sqlDialectOf } from './sql-statement.ts';

const URL_HINT = 'must look like postgres://user@host:5432/database or mysql://user@host:3306/database';
const WRITE = /^(insert|update|delete|merge|replace|truncate|create|alter|drop|grant|revoke)\b/i;
/** Each would outlast the call, on a connection that serves other callers next. */
const SESSION_CONTROL =
  /^(begin|start|commit|rollback|end|abort|set|reset|use|lock|listen|prepare|declare|copy|load)\b/i;

export const sql = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('sql').describe('A PostgreSQL, MySQL or MariaDB database.'),
    url: z
      .url({ protocol: /^(postgres|postgresql|mysql|mariadb)$/, error: URL_HINT, abort: true })
      .refine((url) => !new URL(url).password, 'must not hold a password: name a secret under "auth"')
      .regex(/^\w+:\/\/([^/?#@]+@)?[^/?#@%]+\/[^/?#]+$/, `${URL_HINT}, with no options`)
      .describe('The server and the database. The user is named here or in `auth`, whose secret is the password.'),
    tls: z.boolean().optional().describe('Encrypts, and verifies the server. Default: true, except on loopback.'),
    connections: z.int().min(1).max(1000).default(10).describe('The most connections that one fabric opens.'),
  }),
  call: z.strictObject({
    statement: text.describe('One fixed statement; `:name` binds an argument, or NULL if that is absent.'),
    maxRows: z.int().min(1).max(1_000_000).default(1000).describe('Past this many rows, the result is `truncated`.'),
  }),
  signOfWrite: ({ statement }) => {
    const verb = WRITE.exec(parseSqlStatement(statement, 'postgres').code)?.[0];
    return verb && `its statement begins with ${verb.toUpperCase()}`;
  },
  problems: ({ statement }, { input }, { url, auth }) => {
    const { parameters, code } = parseSqlStatement(statement, sqlDialectOf(url));
    const declared = isJsonObject(input.properties) ? input.properties : {};
    const problems = [...new Set(parameters)]
      .filter((name) => !Object.hasOwn(declared, name))
      .map((name) => `binds :${name}, which "input" does not declare`);
    if (/;\s*[^\s;]/.test(code)) problems.push('must be one statement: put several in a stored procedure');
    if (SESSION_CONTROL.test(code)) problems.push('must be a query or a change: the bus runs the session');
    if (auth && !['basic', 'bearer'].includes(auth.type)) problems.push('needs a backend whose "auth" is basic');
    return problems;
  },
});
