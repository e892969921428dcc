// Raising and clearing in the table of alarms. Each change that somebody should hear of makes a notice due.
import { plainText } from '#core/base';
import { columns, type Sql } from '#platform/postgres';
import type { AlarmChange } from '../rules/changes.js';

/** Wakes whoever sends the notices. */
export const ALARMS_CHANNEL = 'alarms';

/** Wakes the rules when somebody has ended an alarm. */
export const ENDED_CHANNEL = 'ended_alarms';

const CHANGES_A_STATEMENT = 5000;
const MOST_MESSAGE_LENGTH = 1000;
const MOST_NAME_LENGTH = 260;

type TimedChange = AlarmChange & { readonly atMs: number };

/** This is what the changes of one checkpoint make of one alarm. */
interface Episode {
  /** An alarm that is stored already has an id, and a new one the change that raised it. */
  readonly origin: number | TimedChange;
  peak: number | null;
  isQuiet: boolean;
  isNews: boolean;
  isChanged: boolean;
  end?: TimedChange;
}

interface ActiveAlarm {
  readonly id: number;
  readonly rule: string;
  readonly deviceId: string;
  readonly peak: number | null;
  readonly isQuiet: boolean;
}

const keyOf = ({ rule, deviceId }: Pick<AlarmChange, 'rule' | 'deviceId'>) => `${rule}\0${deviceId}`;

/** A rule knows which way is worse, and brings the peak so far. Of a job's values, the highest while it is active counts. */
function peakAfter(before: number | null, { peak, limit, isActive }: AlarmChange): number | null {
  if (peak === undefined || limit !== undefined) return peak ?? before;
  return isActive ? Math.max(peak, before ?? peak) : before;
}

/** Gives the alarms that the changes touch, in the order of their raising. */
function episodesOf(active: readonly ActiveAlarm[], changes: readonly TimedChange[]): Episode[] {
  const open = new Map<string, Episode>(
    active.map((alarm) => [keyOf(alarm), { ...alarm, origin: alarm.id, isNews: false, isChanged: false }]),
  );
  const episodes = [...open.values()];
  for (const change of changes) {
    const { isActive, isQuiet = false } = change;
    const key = keyOf(change);
    const episode = open.get(key);
    const peak = peakAfter(episode?.peak ?? null, change);
    if (!episode) {
      if (!isActive || change.isUpdate) continue;
      const raised = { origin: change, peak, isQuiet, isNews: true, isChanged: true };
      open.set(key, raised);
      episodes.push(raised);
    } else if (!isActive) {
      open.delete(key);
      Object.assign(episode, { peak, end: change, isQuiet: episode.isQuiet || isQuiet, isNews: true, isChanged: true });
    } else if (episode.isQuiet && !isQuiet) Object.assign(episode, { peak, isQuiet, isNews: true, isChanged: true });
    else if (peak !== episode.peak) Object.assign(episode, { peak, isChanged: true });
  }
  return episodes.filter(({ isChanged }) => isChanged);
}

export async function saveChanges(sql: Sql, groupId: number, changes: readonly TimedChange[]): Promise<void> {
  for (let start = 0; start < changes.length; start += CHANGES_A_STATEMENT)
    await savePart(sql, groupId, changes.slice(start, start + CHANGES_A_STATEMENT));
}

async function savePart(sql: Sql, groupId: number, given: readonly TimedChange[]): Promise<void> {
  const changes = given.map((change) => ({
    ...change,
    rule: plainText(change.rule, MOST_NAME_LENGTH),
    deviceId: plainText(change.deviceId, MOST_NAME_LENGTH),
  }));
  const active = await sql.rows<ActiveAlarm>(
    `SELECT id, rule, subject AS "deviceId", peak, is_quiet AS "isQuiet" FROM alarms WHERE id = ANY(ARRAY(
       SELECT (SELECT id FROM alarms WHERE (group_id, rule, subject) = ($1, named.rule, named.subject) AND cleared_at IS NULL)
       FROM (SELECT DISTINCT * FROM unnest($2::text[], $3::text[]) given (rule, subject)) named))
     ORDER BY id FOR NO KEY UPDATE`,
    [groupId, ...columns(changes, ({ rule, deviceId }) => [rule, deviceId])],
  );
  const episodes = episodesOf(active, changes);
  await update(
    sql,
    episodes.filter(({ origin }) => typeof origin === 'number'),
  );
  await insert(
    sql,
    groupId,
    episodes.flatMap((each) => (typeof each.origin === 'number' ? [] : { ...each, origin: each.origin })),
  );
  if (episodes.some(({ isNews }) => isNews)) await sql.notify(ALARMS_CHANNEL);
}

const outcomeOf = ({ peak, isQuiet, end }: Episode) => [peak, isQuiet, end && new Date(end.atMs), end?.endedBecause];
const OUTCOME = '$1::float8[], $2::boolean[], $3::timestamptz[], $4::text[]';

async function update(sql: Sql, episodes: readonly Episode[]): Promise<void> {
  if (episodes.length === 0) return;
  await sql.rows(
    `UPDATE alarms SET peak = new.peak, is_quiet = new.is_quiet, ended_because = new.ended_because,
            cleared_at = CASE WHEN new.cleared_at IS NOT NULL THEN greatest(new.cleared_at, raised_at) END,
            notice_due_at = CASE WHEN is_news THEN now() ELSE notice_due_at END
     FROM unnest(${OUTCOME}, $5::bigint[], $6::boolean[]) new (peak, is_quiet, cleared_at, ended_because, id, is_news)
     WHERE alarms.id = new.id AND alarms.id = ANY($5)`,
    columns(episodes, (episode) => [...outcomeOf(episode), episode.origin, episode.isNews]),
  );
}

/** Shelving holds for a rule and a device, so an alarm that is raised again meanwhile is shelved too. */
async function insert(
  sql: Sql,
  groupId: number,
  episodes: readonly (Episode & { origin: TimedChange })[],
): Promise<void> {
  if (episodes.length === 0) return;
  const GIVEN = `peak, is_quiet, cleared_at, ended_because, rule, subject, routing, message, cause, limit_value, silent_seconds,
                 began_at, raised_at`;
  await sql.rows(
    `INSERT INTO alarms (${GIVEN}, group_id, notice_due_at, shelved_until)
     SELECT ${GIVEN}, $14, now(),
            (SELECT max(shelved_until) FROM alarms old
             WHERE (old.group_id, old.rule, old.subject) = ($14, new.rule, new.subject) AND shelved_until > now())
     FROM unnest(${OUTCOME}, $5::text[], $6::text[], $7::json[], $8::text[], $9::json[], $10::float8[], $11::float8[],
                 $12::timestamptz[], $13::timestamptz[]) WITH ORDINALITY new (${GIVEN}, place)
     ORDER BY place`,
    [
      ...columns(episodes, (episode) => {
        const {
          rule,
          deviceId,
          routing,
          message,
          values = {},
          limit,
          silentSeconds,
          atMs,
          beganMs = atMs,
        } = episode.origin;
        const described = [JSON.stringify(routing), plainText(message, MOST_MESSAGE_LENGTH), JSON.stringify(values)];
        return [
          ...outcomeOf(episode),
          rule,
          deviceId,
          ...described,
          limit,
          silentSeconds,
          new Date(beganMs),
          new Date(atMs),
        ];
      }),
      groupId,
    ],
  );
}

/** Ends the active alarms that meet a condition. Nobody is told, since nothing has become well. */
export async function endAlarms(
  sql: Sql,
  because: string,
  condition: string,
  values: readonly unknown[] = [],
  /** This is the policy, if a person does it. */
  by?: string,
): Promise<void> {
  await sql.rows(
    `UPDATE alarms SET cleared_at = greatest(raised_at, date_trunc('milliseconds', now())), is_quiet = true,
            ended_because = $${values.length + 1}, ended_by = $${values.length + 2}, notice_due_at = NULL
     WHERE id = ANY(ARRAY(SELECT id FROM alarms WHERE cleared_at IS NULL AND ${condition} ORDER BY id FOR NO KEY UPDATE))`,
    [...values, because, by],
  );
}

/** The hub that was backed up may have sent what was due, and people may have answered since. So escalation waits anew. */
export async function resumeAlarms(sql: Sql): Promise<void> {
  await sql.rows(
    `UPDATE alarms SET notice_due_at = CASE WHEN cleared_at IS NULL THEN notice_due_at END,
                       announced_at = CASE WHEN announced_at IS NOT NULL THEN now() END
     WHERE notice_due_at IS NOT NULL`,
  );
}
