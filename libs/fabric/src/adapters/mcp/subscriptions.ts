import { setMaxListeners } from 'node:events';
import { withCorrelation } from '#correlation';
import { Cancellation } from '#rpc';
import type { Attempt, Watcher } from '../adapter.ts';
import type { Message } from './messages.ts';
import type { Session } from './session.ts';

const UPDATED = 'notifications/resources/updated';
const LISTS = ['tools', 'prompts', 'resources'];

/** A session's one stream of notices. In the older era it subscribes to a URI once, however many callers watch it. */
interface Notices {
  listening?: Promise<void>;
  readonly stopped: Cancellation;
  readonly watchers: Map<string, Set<Watcher>>;
  listsChanged?: () => void;
}

const noticesBySession = new WeakMap<Session, Notices>();

/** Calls `changed` when the server says that one of its lists has, if it is a server that does. */
export function watchLists(session: Session, changed: () => void): void {
  const offers = session.offers as Record<string, { listChanged?: boolean } | undefined>;
  if (LISTS.some((list) => offers[list]?.listChanged)) noticesOf(session).listsChanged = changed;
}

/** Tells `watcher` of changes to a resource, until the attempt is cancelled or the server stops. */
export async function subscribe(session: Session, uri: string, attempt: Attempt, watcher: Watcher): Promise<void> {
  const { resources } = session.offers as { resources?: { subscribe?: boolean } };
  if (!resources?.subscribe) {
    watcher.subscribed();
    return either(session.ended, attempt.cancellation);
  }
  if (!session.isModern) return subscribeInSession(session, uri, attempt, watcher);
  const hear = ({ method }: Message): void => {
    if (method === 'notifications/subscriptions/acknowledged') watcher.subscribed();
    if (method === UPDATED) watcher.updated();
  };
  await session.listenFor({ resourceSubscriptions: [uri] }, hear, attempt);
}

async function subscribeInSession(session: Session, uri: string, attempt: Attempt, watcher: Watcher): Promise<void> {
  const { listening, stopped, watchers } = noticesOf(session);
  const members = `"uri":${JSON.stringify(uri)}`;
  const ofUri = watchers.get(uri) ?? new Set();
  watchers.set(uri, ofUri.add(watcher));
  try {
    await listening;
    const reply = await session.request({ method: 'resources/subscribe', members }, attempt);
    if (await session.wasForgotten(reply, attempt)) session.ended.cancel();
    if (reply.error) return;
    watcher.subscribed();
    await either(stopped, attempt.cancellation);
  } finally {
    ofUri.delete(watcher);
    if (ofUri.size === 0 && watchers.delete(uri) && !stopped.cancelled) {
      void session.aside((own) => session.request({ method: 'resources/unsubscribe', members }, own));
    }
  }
}

function noticesOf(session: Session): Notices {
  const known = noticesBySession.get(session);
  if (known && !known.stopped.cancelled) return known;
  const notices: Notices = { stopped: new Cancellation(), watchers: new Map() };
  const stop = (): void => notices.stopped.cancel();
  const hear = (message: Message): void => {
    const { method, params } = message;
    if (typeof method === 'string' && method.endsWith('/list_changed')) notices.listsChanged?.();
    else if (method === UPDATED)
      for (const watcher of notices.watchers.get(params?.uri as string) ?? []) watcher.updated();
    else session.receive(message);
  };
  const allLists = Object.fromEntries(LISTS.map((list) => [`${list}ListChanged`, true]));
  notices.listening = withCorrelation(undefined, () =>
    session.isModern ? session.listenFor(allLists, hear).then(stop) : session.listen(hear, stop),
  ).catch(stop);
  noticesBySession.set(session, notices);
  return notices;
}

/** Leaves no listener behind on `lasting`, which many wait for. */
function either(lasting: Cancellation, brief: Cancellation): Promise<void> {
  setMaxListeners(0, lasting.signal);
  return new Promise((resolve) => {
    lasting.signal.addEventListener('abort', () => resolve(), { signal: brief.signal });
    brief.onCancel(resolve);
    if (lasting.cancelled) resolve();
  });
}
