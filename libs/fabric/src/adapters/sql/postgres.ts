import pg from 'pg';
import Cursor from 'pg-cursor';
import { exactNumber, parseJson, type Json } from '#json';
import { scalarText } from '#media';
import { CONNECT_TIMEOUT_MS, type Database, type Server, type Session, type Table } from './driver.ts';

type Parse = (text: string) => Json;

/** NaN and Infinity stay text. */
const number: Parse = (text) => (/^-?\d/.test(text) ? exactNumber(text) : text);
const timestamp: Parse = (text) => text.replace(' ', 'T').replace(/(T.*[+-]\d\d)$/, '$1:00');
const asText: Parse = (text) => text;

/** The identifiers of a type and of its array, and how it reads. Any other type stays text. */
const TYPES: [number, number, Parse][] = [
  [16, 1000, (text) => text === 't'],
  [17, 1001, (text) => Buffer.from(text.slice(2), 'hex').toString('base64')],
  [20, 1016, number],
  [21, 1005, number],
  [23, 1007, number],
  [700, 1021, number],
  [701, 1022, number],
  [1700, 1231, number],
  [114, 199, parseJson],
  [3802, 3807, parseJson],
  [1114, 1115, timestamp],
  [1184, 1185, timestamp],
  [25, 1009, asText],
  [1042, 1014, asText],
  [1043, 1015, asText],
  [1082, 1182, asText],
  [2950, 2951, asText],
];

type Nested = string | null | Nested[];
const splitArray = pg.types.getTypeParser(1009 as never) as (text: string) => Nested;
const each = (item: Nested, parse: Parse): Json =>
  Array.isArray(item) ? item.map((inner) => each(inner, parse)) : item === null ? null : parse(item);
const PARSERS = new Map(
  TYPES.flatMap(([id, arrayId, parse]): [number, Parse][] => [
    [id, parse],
    [arrayId, (text) => each(splitArray(text), parse)],
  ]),
);
const types = { getTypeParser: (id: number) => PARSERS.get(id) ?? asText } as pg.CustomTypesConfig;

export function openPostgres({ tls, connections, password, port, ...server }: Server): Database {
  const pool = new pg.Pool({
    ...server,
    // Whatever is left open here, the driver takes from the fabric's own environment.
    port: port ?? 5432,
    password: () => password,
    ssl: tls ?? false,
    application_name: 'mcpbus',
    max: connections,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  });
  // A lost connection also fails the query that is using it, if there is one.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  return {
    connect: async () => sessionOf(await pool.connect()),
    // Classes 08 and 57P are about the connection or the server.
    isRefusal: (error): error is Error => error instanceof pg.DatabaseError && !/^(08|57P)/.test(error.code ?? ''),
    close: () => pool.end(),
  };
}

function sessionOf(client: pg.PoolClient): Session {
  const socket = (client as unknown as pg.Client).connection.stream;
  return {
    socket,
    begin: (readOnly, timeoutMs) =>
      client.query(
        `BEGIN${readOnly ? ' READ ONLY' : ''}; SET LOCAL DateStyle = ISO; SET LOCAL statement_timeout = ${timeoutMs}`,
      ),
    async read(text, values, limit) {
      const cursor = client.query(new Cursor<Json[]>(text, values.map(parameterOf), { rowMode: 'array', types }));
      const table = await new Promise<Table>((resolve, reject) =>
        cursor.read(limit, (error, rows, result) => (error ? reject(error) : resolve(tableOf(rows, result)))),
      );
      await cursor.close();
      return table;
    },
    async write(text, values, limit) {
      const query = { text, values: values.map(parameterOf), types, rowMode: 'array', queryMode: 'extended' } as const;
      const result = await client.query<Json[]>(query);
      return tableOf(result.rows.slice(0, limit), result);
    },
    end: (how) => client.query(how),
    release: () => client.release(socket.destroyed),
  };
}

function tableOf(rows: Json[][], { fields, rowCount }: pg.QueryResultBase): Table {
  return { columns: fields.map(({ name }) => name), rows, rowCount: rowCount ?? 0 };
}

/** A list is an SQL array, and an object is JSON. */
function parameterOf(value: Json): unknown {
  if (Array.isArray(value)) return value.map(parameterOf);
  return value === null ? null : scalarText(value);
}
