import { Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import type { Answer, Dialect, Members } from '#core/device-model';
import { Twins, type Session } from '#devices/registry';
import { Database } from '#platform/postgres';
import { verdictsOn } from './verdicts.js';

/** Those that were just sent are among so many of a device's latest, which bounds the search. */
const LATEST_COMMANDS = 200;

/** Takes what stock firmware says into its twin, and completes the commands that it bears out. */
@Injectable()
export class FirmwareAnswers {
  constructor(
    private readonly database: Database,
    private readonly twins: Twins,
  ) {}

  /** An answer counts for a command until that one's lock would run out. */
  async take(session: Session, answer: Answer, dialect: Dialect): Promise<void> {
    const changed = await this.#report(session, answer);
    const sent = await this.database.rows<{ id: number; topic: string; body: Buffer }>(
      `SELECT id, topic, body FROM (SELECT * FROM commands WHERE device_id = $1 ORDER BY id DESC LIMIT $2) latest
       WHERE locked_until > now() AND topic IS NOT NULL AND state IN ('sent', 'unconfirmed', 'completed') ORDER BY id DESC`,
      [session.clientId, LATEST_COMMANDS],
    );
    const commands = sent.map((command) => ({ ...command, body: command.body.toString() }));
    for (const { id, objection } of verdictsOn(commands, answer, changed, dialect))
      await this.database.rows(
        objection === null
          ? `UPDATE commands SET state = 'completed', reason = $2, settled_at = now() WHERE id = $1 AND state <> 'completed'`
          : `UPDATE commands SET reason = $2 WHERE id = $1 AND state IN ('sent', 'unconfirmed')`,
        [id, objection],
      );
  }

  /** Returns the names that have changed. What an older connection heard must not replace a newer one's word. */
  async #report({ clientId, connection }: Session, { reported }: Answer): Promise<string[]> {
    const [twin] = await this.database.rows<{ reported: Members }>(
      `SELECT reported FROM twins WHERE device_id = $1
       AND NOT EXISTS (SELECT FROM device_sessions WHERE device_id = $1 AND connection > $2)`,
      [clientId, connection],
    );
    const changes = Object.entries(reported).filter(([name, value]) => twin && twin.reported[name] !== value);
    if (changes.length === 0) return [];
    try {
      await this.twins.report(clientId, Object.fromEntries(changes));
      return changes.map(([name]) => name);
    } catch (error) {
      // The device is gone or its twin is full, which no retry mends.
      if (error instanceof TidegateError && error.kind !== 'unavailable') return [];
      throw error;
    }
  }
}
