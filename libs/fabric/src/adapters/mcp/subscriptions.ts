import { setMaxListeners } from 'node:events';
import type { Attempt, Watcher } from '../adapter.ts';
import type { Message } from './messages.ts';
import type { Session } from './session.ts';

const UPDATED = 'notifications/resources/updated';

/** In the older era a session subscribes to a URI once, however many callers watch it. */
interface Shared {
  readonly listening: Promise<void>;
  readonly watchers: Map<string, Set<Watcher>>;
}

const sharedBySession = new WeakMap<Session, Shared>();

/** Tells `watcher` of changes to a resource, until the attempt is cancelled or the server stops. */
export async function subscribe(session: Session, uri: string, attempt: Attempt, watcher: Watcher): Promise<void> {
  const { resources } = session.offers as { resources?: { subscribe?: boolean } };
  if (!resources?.subscribe) {
    watcher.subscribed();
    return untilEnd(session, attempt);
  }
  return (session.isModern ? listenFor : subscribeInSession)(session, uri, attempt, watcher);
}

async function listenFor(session: Session, uri: string, attempt: Attempt, watcher: Watcher): Promise<void> {
  const members = `"notifications":${JSON.stringify({ resourceSubscriptions: [uri] })}`;
  const hear = ({ method }: Message): void => {
    if (method === 'notifications/subscriptions/acknowledged') watcher.subscribed();
    if (method === UPDATED) watcher.updated();
  };
  await session.request({ method: 'subscriptions/listen', members, hear }, attempt);
}

async function subscribeInSession(session: Session, uri: string, attempt: Attempt, watcher: Watcher): Promise<void> {
  const { listening, watchers } = sharedBySession.get(session) ?? beginListening(session);
  const members = `"uri":${JSON.stringify(uri)}`;
  const ofUri = watchers.get(uri) ?? new Set();
  watchers.set(uri, ofUri.add(watcher));
  try {
    await listening;
    const reply = await session.request({ method: 'resources/subscribe', members }, attempt);
    if (await session.wasForgotten(reply, attempt)) session.ended.cancel();
    if (reply.error) return;
    watcher.subscribed();
    await untilEnd(session, attempt);
  } finally {
    ofUri.delete(watcher);
    if (ofUri.size === 0 && watchers.delete(uri) && !session.ended.cancelled) {
      void session.aside((own) => session.request({ method: 'resources/unsubscribe', members }, own));
    }
  }
}

function beginListening(session: Session): Shared {
  const watchers: Shared['watchers'] = new Map();
  const listening = session.listen((message) => {
    if (message.method !== UPDATED) return session.receive(message);
    for (const watcher of watchers.get(message.params?.uri as string) ?? []) watcher.updated();
  });
  const shared = { listening, watchers };
  sharedBySession.set(session, shared);
  return shared;
}

function untilEnd(session: Session, attempt: Attempt): Promise<void> {
  setMaxListeners(0, session.ended.signal);
  return new Promise((resolve) => {
    const end = (): void => resolve();
    session.ended.signal.addEventListener('abort', end, { signal: attempt.cancellation.signal });
    attempt.cancellation.onCancel(end);
    if (session.ended.cancelled) end();
  });
}
