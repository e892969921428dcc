import kafkajs from 'kafkajs';
import { must } from '#core/base';
import type { KafkaReader } from '#core/credentials';
import type { Session } from './kafkajs-internals.js';
import { DEFINITION_STREAM_PREFIX, topicOf } from './topics.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ConfigResourceTypes, ResourcePatternTypes } = kafkajs;

const TOPIC_PREFIXES: Record<KafkaReader, readonly string[]> = {
  reader: [topicOf('')],
  'data-reader': [topicOf(''), topicOf(DEFINITION_STREAM_PREFIX)],
};
const OWN_BROKER = 1;
const KEY_STORE = 'listener.name.readers.ssl.keystore.location';

/** Lets the holders of tokens read streams under any Kafka group. The broker refuses them all else. */
export async function admitReaders(session: Session): Promise<void> {
  const acl = Object.entries(TOPIC_PREFIXES).flatMap(([reader, prefixes]) => {
    const read = {
      principal: `User:${reader}`,
      host: '*',
      operation: AclOperationTypes.READ,
      permissionType: AclPermissionTypes.ALLOW,
    };
    const topics = prefixes.map((resourceName) => ({
      resourceType: AclResourceTypes.TOPIC,
      resourceName,
      resourcePatternType: ResourcePatternTypes.PREFIXED,
    }));
    const groups = {
      resourceType: AclResourceTypes.GROUP,
      resourceName: '*',
      resourcePatternType: ResourcePatternTypes.LITERAL,
    };
    return [...topics, groups].map((resource) => ({ ...resource, ...read }));
  });
  await (await session.anyBroker()).createAcls({ acl });
}

/** The broker reads its certificate again only when it is told the file's name anew. */
export async function reloadCertificate(session: Session): Promise<void> {
  const broker = await session.anyBroker();
  const own = { type: ConfigResourceTypes.BROKER, name: `${OWN_BROKER}` };
  const { resources } = await broker.describeConfigs({
    resources: [{ ...own, configNames: [KEY_STORE] }],
    includeSynonyms: false,
  });
  const value = must(resources[0]?.configEntries[0]?.configValue, "the hub's own broker has a key store");
  await broker.alterConfigs({ resources: [{ ...own, configEntries: [{ name: KEY_STORE, value }] }] });
}
