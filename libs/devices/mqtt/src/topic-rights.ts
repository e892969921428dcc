import { commandFilter, filtersOf, partsOf, type ProfileFilters, type TopicProfile } from '#core/api';
import { covers, isFilter, isHubTopic } from '#core/device-model';
import type { MessageProperties } from '#core/events';
import { ANY_ID_COMMANDS } from '#devices/registry';
import { topicProperties } from './messages.js';
import { FILTERS, parseTelemetryTopic, rootTopic, telemetryTopic } from './topics.js';

const NO_PROFILE: ProfileFilters = { publish: [], subscribe: [] };
const MAX_FILTER_LENGTH = 256;

/** Where one identity may publish and subscribe. Whatever it subscribes to, it hears only its own commands. */
export class TopicRights {
  readonly #filters: ProfileFilters;

  constructor(
    private readonly clientId: string,
    private readonly profile: TopicProfile | null,
  ) {
    this.#filters = profile ? filtersOf(profile, clientId) : NO_PROFILE;
  }

  /** The properties of an event on that topic, or why it may not send one. */
  publishing(topic: string): MessageProperties | string {
    const bag = parseTelemetryTopic(topic, this.clientId);
    if (bag) return bag;
    if (!isHubTopic(topic) && this.#filters.publish.some((filter) => covers(filter, topic)))
      return topicProperties(topic);
    const allowed = this.profile ? this.#filters.publish.join('", "') : telemetryTopic(this.clientId);
    return `It may publish to "${allowed}", not to "${topic}".${this.profile ? ' Is the topic of its profile right?' : ''}`;
  }

  /** A foreign filter asks for other devices' traffic. Stock firmware tries several, and cannot be told to stop. */
  subscribing(filter: string): 'granted' | 'refused' | 'foreign' {
    const root = rootTopic(this.clientId);
    // Nothing is sent to a module's inputs, but Azure's SDKs give up if they cannot subscribe.
    const own = partsOf(this.clientId).moduleId ? [`${root}inputs/#`, `${root}#`] : [commandFilter(this.clientId)];
    if ([...own, ANY_ID_COMMANDS, ...Object.values(FILTERS)].includes(filter)) return 'granted';
    if (!this.profile) return filter.startsWith(root) || filter.startsWith('$iothub/') ? 'refused' : 'foreign';
    const isSound =
      filter.length <= MAX_FILTER_LENGTH && isFilter(filter) && !isHubTopic(filter) && !filter.startsWith('$');
    return isSound && this.#filters.subscribe.some((allowed) => covers(allowed, filter)) ? 'granted' : 'refused';
  }
}
