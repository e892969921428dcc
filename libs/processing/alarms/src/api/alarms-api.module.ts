import { Module } from '@nestjs/common';
import { CatalogModule, TimedRows } from '#data/data-sets';
import { GuardModule } from '#platform/access/web';
import { ResourcesModule } from '#platform/resources';
import { ChannelsModule } from '#processing/channels';
import { GroupsModule } from '#streams/groups';
import { StreamsModule } from '#streams/streams';
import { Alarms } from '../alarms/alarms.js';
import { HubAlarms } from '../alarms/hub-alarms.js';
import { Notifier } from '../alarms/notifier.js';
import { AlarmRules } from './alarm-rules.js';
import { AlarmRulesController } from './alarm-rules.controller.js';
import { AlarmsController } from './alarms.controller.js';
import { Backtests } from './backtest/backtests.js';

@Module({
  imports: [ResourcesModule, GuardModule, GroupsModule, StreamsModule, CatalogModule, ChannelsModule],
  controllers: [AlarmRulesController, AlarmsController],
  providers: [AlarmRules, Alarms, Backtests, TimedRows, Notifier, HubAlarms],
  exports: [AlarmRules, HubAlarms],
})
export class AlarmsApiModule {}
