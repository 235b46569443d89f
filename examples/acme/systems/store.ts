import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

/** A system's state, as one JSON file that outlasts a restart. */
export class Store<State> {
  readonly state: State;

  constructor(
    private readonly file: string,
    seed: State,
  ) {
    this.state = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : structuredClone(seed);
  }

  /** Saves the state, and passes `answer` on. */
  saved<Answer>(answer: Answer): Answer {
    writeFileSync(`${this.file}.new`, JSON.stringify(this.state, null, 2));
    renameSync(`${this.file}.new`, this.file);
    return answer;
  }
}

export function refuse(statusCode: number, message: string): never {
  throw Object.assign(new Error(message), { statusCode });
}

export function find<Row extends { id: string }>(rows: Row[], id: string, what: string): Row {
  return rows.find((row) => row.id === id) ?? refuse(404, `There is no ${what} ${id}.`);
}
