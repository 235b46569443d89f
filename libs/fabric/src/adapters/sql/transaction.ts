import type { Attempt } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';
import type { Database, Session } from './driver.ts';

/** The statement failed, and changed nothing. The message is for the model. */
export class Refusal extends Error {}

/** The server gives up a little after the fabric, so that an abandoned statement does not run on. */
const GRACE_MS = 500;

/** Runs `work` in one transaction, on a connection that is dropped if anything is in doubt. */
export async function inTransaction<Result>(
  database: Database,
  readOnly: boolean,
  attempt: Attempt,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const { promise: interrupted, reject: interrupt } = Promise.withResolvers<never>();
  const step = <Value>(promise: Promise<Value>) => Promise.race([promise, interrupted]);
  attempt.cancellation.onCancel(() => interrupt(new Error('The call was cancelled.')));

  const connecting = database.connect();
  const session = await step(connecting).catch((error: unknown) => {
    connecting.then((late) => late.release()).catch(() => {});
    throw BackendFailure.lost(false, error);
  });

  const { socket } = session;
  // Bytes are counted as they arrive, since a driver shows a row only when it holds all of it.
  const count = (chunk: Buffer) => {
    try {
      attempt.count(chunk.length);
    } catch (error) {
      interrupt(error);
    }
  };
  const closed = () => interrupt(new Error('The connection closed.'));
  socket.on('data', count).on('close', closed);
  let sent = false;
  try {
    await step(session.begin(readOnly, Math.max(1, Math.ceil(attempt.deadlineMs - Date.now())) + GRACE_MS));
    sent = true;
    const result = await step(work(session));
    if (!readOnly || !socket.destroyed) await step(session.end(readOnly ? 'ROLLBACK' : 'COMMIT'));
    return result;
  } catch (error) {
    if (sent && (error instanceof Refusal || database.isRefusal(error))) {
      await step(session.end('ROLLBACK')).catch(() => socket.destroy());
      throw error instanceof Refusal ? error : new Refusal(`The database refused the statement: ${error.message}`);
    }
    socket.destroy();
    throw error instanceof BackendFailure ? error : BackendFailure.lost(sent, error);
  } finally {
    socket.off('data', count).off('close', closed);
    session.release();
  }
}
