import { Body, Controller, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ALARM_RULE, BacktestRequest, type BacktestResult, type BacktestUpdate } from '#core/api';
import { errorText } from '#core/base';
import { AccessGuard } from '#platform/access/web';
import { Ask, Requires, sendEventStream, Sends } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { AlarmRules } from './alarm-rules.js';
import { Backtests } from './backtest/backtests.js';

@Controller(ALARM_RULE.path)
export class AlarmRulesController extends ResourceController(ALARM_RULE, AlarmRules, {
  create: 'Create an alarm rule. It watches from now on',
  list: 'The alarm rules',
  get: 'An alarm rule, with its troubles',
  update: 'Replace an alarm rule. Its alarms and timers stay',
  delete: 'Delete an alarm rule. Its alarms end, and stay in the history',
}) {
  constructor(
    private readonly backtests: Backtests,
    private readonly guard: AccessGuard,
  ) {
    super();
  }

  @Ask('backtest')
  @Requires('Manage')
  @ApiOperation({
    summary: 'The alarms that a rule would have raised. It stores and sends nothing',
    description:
      'With Accept: text/event-stream, events with "progress" come first, and then one with "result" or "error".',
  })
  @Sends<BacktestResult>('application/json', 'text/event-stream')
  async backtest(@Body({ schema: BacktestRequest }) request: BacktestRequest, @Res() reply: FastifyReply) {
    const updates = await this.backtests.start(request, this.guard.whileAllowed(reply));
    if (reply.request.headers.accept?.includes('text/event-stream')) return sendEventStream(reply, asEvents(updates));
    for await (const update of updates) if ('result' in update) return reply.send(update.result);
    return reply;
  }
}

async function* asEvents(updates: AsyncIterable<BacktestUpdate>) {
  const eventOf = (update: BacktestUpdate) => ({ data: [JSON.stringify(update)], skipped: 0 });
  try {
    for await (const update of updates) yield eventOf(update);
  } catch (error) {
    yield eventOf({ error: errorText(error) });
  }
}
