import { ANONYMOUS, isPattern, isWrite, usesOf } from '#documents';
import type { Backend, Capability, Catalog, Client, Entitlement } from '#documents';
import { matchedBy, unmetDemands, type Rulebook } from '#policy';
import { error, note, type GateChecks, type Remark } from '../finding.ts';
import { noSuch } from '../references.ts';
import { remembered } from '../remembered.ts';
import { typeOf } from '../schema/capability.ts';

/** Each capability has the controls that its risk demands, and is held only as its risk allows. */
export const riskGate: GateChecks = (rulebook) => {
  const passedOver = new Map<string, number>();
  const destructive = new Map<string, Capability | undefined>();
  return (document) => {
    if (document.kind === 'Capability') return checkDemands(rulebook, document);
    if (document.kind === 'Entitlement') return checkEntitlement(rulebook, document, passedOver);
    return document.kind === 'Client' ? checkClient(rulebook, document, destructive) : [];
  };
};

function* checkDemands(rulebook: Rulebook, capability: Capability): Generator<Remark> {
  const backend = rulebook.catalog.backendOf(capability);
  if (!backend) return;
  yield* checkClaims(capability, backend);
  yield* checkUses(rulebook.catalog, capability, backend);
  const policies = rulebook.policiesOf(capability);
  for (const demand of unmetDemands(capability, backend, policies)) {
    yield error(['risk'], `${capability.name} ${demand}`, demand.includes('Policy') ? 'Policy' : undefined);
  }
  const relayed = (['elicitation', 'sampling'] as const).find((key) => capability[key]);
  if (relayed && policies.some(({ budgets }) => budgets.length > 0)) {
    yield error([relayed], 'cannot be used under a budget, since no policy sees the answers');
  }
}

/** Only the handler's own capability is judged, so it reaches nothing riskier, and nothing of another domain's. */
function* checkUses(catalog: Catalog, capability: Capability, { domain }: Backend): Generator<Remark> {
  for (const [index, reference] of usesOf(catalog, capability).entries()) {
    const [used, path] = [catalog.capability(reference), ['call', 'uses', index]];
    if (!used) yield noSuch(catalog, 'Capability', reference, path);
    else if (catalog.domainOf(used) !== domain) yield error(path, `${reference} is not in the domain ${domain}`);
    else if (used.risk > capability.risk)
      yield error(path, `${reference} is ${used.risk}, which is above the ${capability.risk} of this handler`);
  }
}

const checkClaims = remembered(function* (capability: Capability, backend: Backend): Generator<Remark> {
  const { risk, data, type, readOnly, unrestricted } = capability;
  if (risk === 'R0' && (data === 'confidential' || data === 'restricted')) {
    yield error(['data'], `R0 is public, so its data cannot be ${data}`);
  }
  if (type !== 'tool' && isWrite(capability)) yield error(['risk'], `a ${type} is only read, so it must be R0 or R1`);
  if (unrestricted && risk === 'R2')
    yield note(['unrestricted'], `this write needs no policy, it says: ${unrestricted}`);
  if (isWrite(capability)) return;
  const call = typeOf(backend).call.safeParse(capability.call);
  const sign = call.success && typeOf(backend).signOfWrite?.(call.data);
  if (sign && readOnly) yield note(['readOnly'], `${sign}, yet it changes nothing, it says: ${readOnly}`);
  else if (sign)
    yield error(['risk'], `${risk} is a read, but ${sign}; raise the risk, or state why with "readOnly: <reason>"`);
});

function* checkEntitlement(
  rulebook: Rulebook,
  entitlement: Entitlement,
  passedOver: Map<string, number>,
): Generator<Remark> {
  const { catalog } = rulebook;
  for (const [index, reference] of entitlement.capabilities.entries()) {
    const path = ['capabilities', index];
    if (isPattern(reference) && !passedOver.has(reference)) {
      const count =
        new Set(catalog.matching(reference).map(({ name }) => name)).size - matchedBy(catalog, reference).length;
      passedOver.set(reference, count);
      if (count > 0)
        yield note(path, `${reference} leaves out ${count} that write or hold sensitive data; those must be named`);
    }
    const capability = catalog.capability(reference);
    const domain = capability && catalog.domainOf(capability);
    if (!capability || !domain) continue;
    if (entitlement.name === ANONYMOUS && capability.risk !== 'R0') {
      yield error(path, `${reference} is ${capability.risk}, and callers with no token can hold only R0`);
    }
    if (entitlement.name === ANONYMOUS && needsCaller(catalog, capability)) {
      yield error(path, `the backend of ${reference} needs the caller's own credential, and these callers have none`);
    }
    if (capability.risk >= 'R3' && !rulebook.holdingsOf(entitlement.name)!.isConfinedTo(domain)) {
      yield error(
        path,
        `${reference} is ${capability.risk}, so this entitlement can hold nothing outside the domain ${domain}`,
      );
    }
  }
}

function needsCaller(catalog: Catalog, capability: Capability): boolean {
  return ['exchange', 'per-user'].includes(catalog.backendOf(capability)?.auth?.type ?? '');
}

function* checkClient(
  rulebook: Rulebook,
  client: Client,
  destructive: Map<string, Capability | undefined>,
): Generator<Remark> {
  for (const [index, { name }] of client.entitlements.entries()) {
    if (!destructive.has(name))
      destructive.set(
        name,
        rulebook
          .holdingsOf(name)
          ?.named.values()
          .find(({ risk }) => risk === 'R4'),
      );
    const capability = destructive.get(name);
    const domain = capability && rulebook.catalog.domainOf(capability);
    const stray =
      domain && client.entitlements.find((other) => rulebook.holdingsOf(other.name)?.isConfinedTo(domain) === false);
    if (!stray) continue;
    const rule = `${capability.name} is R4, so this client can hold nothing outside the domain ${domain}`;
    yield error(['entitlements', index], `${rule}, and ${stray.name} does`);
  }
}
