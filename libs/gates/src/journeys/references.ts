import { didYouMean, entranceOf } from '#documents';
import type { Action, Agent, Catalog, Document, Journey, Path } from '#documents';
import { error, type Remark } from '../finding.ts';
import { noSuch } from '../references.ts';
import { shapeOfArguments } from '../shapes.ts';
import { callsIn } from './calls.ts';

export function* checkReferences(catalog: Catalog, document: Document): Generator<Remark> {
  const entrance = document.kind === 'Capability' && entranceOf(catalog, document);
  if (entrance && !catalog.get(entrance.kind, entrance.name)) {
    yield noSuch(catalog, entrance.kind, entrance.name, ['call', entrance.operation]);
  }
  if (document.kind !== 'Journey' && document.kind !== 'Agent') return;

  const client = catalog.get('Client', document.client);
  if (!client) yield noSuch(catalog, 'Client', document.client, ['client']);
  if (client?.requireUser) yield error(['client'], `${client.name} requires a user, and the orchestrator has none`);
  for (const { name, path } of callsIn(document)) {
    const majors = catalog.majors(name);
    if (majors.length === 0) yield noSuch(catalog, 'Capability', name, path);
    if (majors.some(({ type }) => type !== 'tool')) yield error(path, `${name} is not a tool`);
    if (majors.some((major) => entranceOf(catalog, major))) {
      yield error(path, `${name} leads to a journey or an agent, which could act as another client`);
    }
  }
  if (document.kind === 'Journey') {
    for (const index of document.actions.keys()) yield* checkAction(catalog, document, index);
  } else {
    for (const [index, name] of document.handoffs.agents.entries()) {
      yield* checkDelegate(catalog, document, name, ['handoffs', 'agents', index]);
    }
  }
}

function* checkAction(catalog: Catalog, journey: Journey, index: number): Generator<Remark> {
  const action = journey.actions[index]!;
  const { name, agent, channel, wait } = action;
  if (journey.actions.findIndex((other) => other.name === name) < index) {
    yield error(['actions', index, 'name'], `"${name}" is used twice`);
  }
  for (const type of wait?.events.filter((event) => !journey.signals.includes(event)) ?? []) {
    yield error(['actions', index, 'wait'], `"signals" does not list ${type}${didYouMean(type, journey.signals)}`);
  }
  yield* checkArguments(catalog, action, ['actions', index, 'args']);
  if (!agent) return;
  yield* checkDelegate(catalog, journey, agent, ['actions', index, 'agent']);
  const channels = catalog.get('Agent', agent)?.channels;
  if (channel && channels && !Object.hasOwn(channels, channel)) {
    yield error(['actions', index, 'channel'], `the agent ${agent} has no channel "${channel}"`);
  }
}

function* checkArguments(catalog: Catalog, { capability = '', args }: Action, path: Path): Generator<Remark> {
  const [only, another] = catalog.majors(capability);
  if (!only || another) return;
  const { closed, fields = new Map() } = shapeOfArguments(only);
  for (const given of closed ? Object.keys(args).filter((key) => !fields.has(key)) : []) {
    yield error([...path, given], `${capability} has no such argument${didYouMean(given, fields.keys())}`);
  }
}

function* checkDelegate(catalog: Catalog, from: Journey | Agent, name: string, path: Path): Generator<Remark> {
  const agent = catalog.get('Agent', name);
  if (!agent) yield noSuch(catalog, 'Agent', name, path);
  else if (agent.client !== from.client) {
    yield error(path, `${name} runs as ${agent.client}, and work can pass only between those that run as one client`);
  }
}
