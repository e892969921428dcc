// What a change of the registry comes to, as a pure decision.
import {
  BUILT_IN_PROFILES,
  clientIdOf,
  IF_MATCH,
  partsOf,
  type IdentityInput,
  type NewProfile,
  type RegistryEntry,
  type TopicProfile,
} from '#core/api';
import { TidegateError } from '#core/base';
import { replaceKeys } from '#core/credentials';
import type { TwinChange } from '#core/device-model';
import { DeviceEntity, etagOf } from './identity.js';
import { identityNotFound, kindOf } from './ids.js';

export interface Operation {
  readonly clientId: string;
  readonly verb: 'create' | 'update' | 'createOrUpdate' | 'updateTwin' | 'delete';
  /** Without one, any version will do. */
  readonly etag?: string;
  readonly twinEtag?: string;
  readonly input?: IdentityInput;
  readonly twin?: TwinChange;
}

export function operationOf(entry: RegistryEntry): Operation {
  const { id, moduleId, importMode, etag, eTag, twinETag, tags, properties } = entry;
  const verb = importMode.replace(IF_MATCH, '') as Operation['verb'];
  const sections = Object.entries({ tags, ...properties }).filter(([, members]) => members);
  const condition = verb === 'updateTwin' ? { twinEtag: twinETag ?? '' } : { etag: etag ?? eTag ?? '' };
  return {
    clientId: clientIdOf(id, moduleId),
    verb,
    input: entry,
    ...(importMode.endsWith(IF_MATCH) && condition),
    ...(sections.length > 0 && { twin: { ...Object.fromEntries(sections), replaces: true } }),
  };
}

export interface Context {
  readonly now: Date;
  /** The names of the registered CAs. */
  readonly authorities: string[];
  readonly profiles: readonly NewProfile[];
  key(): string;
  generationId(): string;
}

/** The identity afterwards: nothing if it is deleted. What the input leaves out stays as it is. Its password is a hash. */
export function decide(
  { clientId, verb, etag = '*', input = {} }: Operation,
  known: ReadonlyMap<string, DeviceEntity>,
  context: Context,
): DeviceEntity | undefined {
  const { deviceId, moduleId } = partsOf(clientId);
  const stored = known.get(clientId);
  const kind = kindOf(clientId);
  if (moduleId && !known.has(deviceId)) throw identityNotFound(deviceId);
  if (!stored && !verb.startsWith('create')) throw identityNotFound(clientId);
  if (stored && verb === 'create')
    throw new TidegateError(`${kind}.exists`, `The ${kind} "${clientId}" exists already.`);
  if (stored && etag !== '*' && etag !== etagOf(stored))
    throw new TidegateError('device.stale', `The ${kind} "${clientId}" has changed since that etag.`, 'Read it again.');
  if (verb === 'delete') return undefined;
  if (verb === 'updateTwin') return stored;

  const status = input.status ?? stored?.status ?? 'enabled';
  const given = <Name extends 'statusReason' | 'topicProfile' | 'userName' | 'password' | 'gateway'>(name: Name) =>
    ((input[name] === undefined ? stored?.[name] : input[name]) ?? null) as DeviceEntity[Name];
  if (input.userName && input.userName !== clientId && !given('password'))
    throw new TidegateError('device.invalid', 'A user name needs a password.', undefined, { member: 'password' });
  const proof = proofOf(input, stored, context);
  const isCaSigned = proof.authentication === 'certificateAuthority';
  return {
    id: clientId,
    parentId: moduleId ? deviceId : null,
    generationId: stored?.generationId ?? context.generationId(),
    version: (stored?.version ?? 0) + 1,
    status,
    statusReason: given('statusReason'),
    statusUpdatedAt: stored?.status === status ? stored.statusUpdatedAt : context.now,
    topicProfile: withNamedFilters(given('topicProfile'), context.profiles),
    userName: given('password') && given('userName'),
    password: given('password'),
    gateway: given('gateway'),
    ...proof,
    authorities: isCaSigned ? authoritiesOf(input, stored, known.get(deviceId), context) : null,
  };
}

/** A name is taken in any letter case. */
function withNamedFilters(given: TopicProfile | null, own: readonly NewProfile[]): TopicProfile | null {
  if (!given) return null;
  const { named, ...profile } = given;
  const wanted = profile.name?.toLowerCase();
  if (wanted === undefined) return profile;
  if (BUILT_IN_PROFILES.includes(wanted)) return { ...profile, name: wanted };
  const found = own.find(({ name }) => name.toLowerCase() === wanted);
  if (found) return { ...profile, name: found.name, named: { publish: found.publish, subscribe: found.subscribe } };
  const known = [...BUILT_IN_PROFILES, ...own.map(({ name }) => name)].slice(0, 20).join(', ');
  throw new TidegateError(
    'device.invalid',
    `There is no profile "${profile.name}".`,
    `Create it, or choose from: ${known}.`,
    {
      member: 'topicProfile',
    },
  );
}

/**
 * Azure's formats name no CA. A module that names none gets its device's, and a device those that are registered
 * at the time, so that a CA which comes later cannot vouch for it.
 */
function authoritiesOf(
  { authority }: IdentityInput,
  stored: DeviceEntity | undefined,
  device: DeviceEntity | undefined,
  { authorities: registered }: Context,
): string[] {
  if (!authority) return stored?.authorities ?? device?.authorities ?? registered;
  if (registered.includes(authority) || stored?.authorities?.includes(authority)) return [authority];
  throw new TidegateError('device.invalid', `There is no CA "${authority}".`, 'Register it first.', {
    member: 'authority',
  });
}

const NO_PROOF = { primaryKey: null, secondaryKey: null, primaryThumbprint: null, secondaryThumbprint: null };

function proofOf(
  { authentication: given, authority }: IdentityInput,
  stored: DeviceEntity | undefined,
  context: Context,
) {
  const keys = given?.symmetricKey;
  const prints = given?.x509Thumbprint;
  const hasKeys = Boolean(keys?.primaryKey || keys?.secondaryKey);
  const hasPrints = Boolean(prints?.primaryThumbprint || prints?.secondaryThumbprint);
  // Azure's Node SDK says "sas" with empty keys in an update that names no authentication at all.
  const isSilent = given?.type === 'sas' && keys?.primaryKey === '' && !hasKeys;
  const named = isSilent ? undefined : given?.type;
  const implied = hasPrints ? 'selfSigned' : hasKeys ? 'sas' : authority ? 'certificateAuthority' : undefined;
  const authentication = named ?? implied ?? stored?.authentication ?? 'sas';

  if (authentication === 'certificateAuthority') return { ...NO_PROOF, authentication };
  if (authentication === 'sas') {
    const key = (name: 'primaryKey' | 'secondaryKey') => keys?.[name] || stored?.[name] || context.key();
    const wanted = { primaryKey: key('primaryKey'), secondaryKey: key('secondaryKey') };
    const before = { primaryKey: stored?.primaryKey ?? '', secondaryKey: stored?.secondaryKey ?? '' };
    return { ...NO_PROOF, authentication, ...replaceKeys(before, wanted, () => context.key()) };
  }
  const { primaryThumbprint, secondaryThumbprint } = (hasPrints ? prints : stored) ?? {};
  if (!primaryThumbprint && !secondaryThumbprint)
    throw new TidegateError('device.invalid', 'The type "selfSigned" needs an x509Thumbprint.');
  return {
    ...NO_PROOF,
    authentication,
    primaryThumbprint: primaryThumbprint || null,
    secondaryThumbprint: secondaryThumbprint || null,
  };
}
