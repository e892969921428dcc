import { Controller, Delete, Get, HttpCode, Query } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { z } from 'zod';
import { ResourceName, wholeNumber } from '#core/base';
import { isFilter } from '#core/device-model';
import { Reads, Requires } from '#platform/http';
import { Retained } from '../publishing/retained.js';
import { ClientFaults } from '../sessions/client-faults.js';
import { ClientList } from './clients.js';
import { LastValues } from './last-values.js';

const Filter = z.string().refine(isFilter, 'Expected an MQTT topic filter, such as plant/+/temperature or plant/#');
const Limit = wholeNumber(1, 10_000).default(2000);

const TopicQuery = z.strictObject({ filter: Filter.default('#'), limit: Limit });
const RetainedQuery = z.strictObject({ filter: Filter });
const FaultQuery = z.strictObject({ policy: ResourceName.optional() });
const ClientQuery = FaultQuery.extend({ limit: Limit });
const ClientName = z.strictObject({ policy: ResourceName, clientId: z.string().regex(/^\P{Cc}{1,256}$/u) });

@Controller('api/mqtt')
export class BrokerController {
  constructor(
    private readonly lastValues: LastValues,
    private readonly retained: Retained,
    private readonly clients: ClientList,
    private readonly faults: ClientFaults,
  ) {}

  @Get('topics')
  @Reads(['ServiceConnect', 'Manage'])
  @ApiOperation({ summary: 'The topics that are retained or were in use lately, with their last messages' })
  topics(@Query({ schema: TopicQuery }) { filter, limit }: z.output<typeof TopicQuery>) {
    return this.lastValues.list(filter, limit);
  }

  @Delete('retained')
  @Requires('Manage')
  @ApiOperation({ summary: 'Delete the retained messages that match a filter' })
  async clear(@Query({ schema: RetainedQuery }) { filter }: z.output<typeof RetainedQuery>) {
    return { count: await this.retained.clear(filter) };
  }

  @Get('clients')
  @Reads(['Manage'])
  @ApiOperation({ summary: "The policies' MQTT clients, and the sessions that wait for one" })
  list(@Query({ schema: ClientQuery }) { policy, limit }: z.output<typeof ClientQuery>) {
    return this.clients.list(policy, limit);
  }

  @Delete('clients')
  @HttpCode(204)
  @Requires('Manage')
  @ApiOperation({ summary: "End a client's session, and its connection if it has one" })
  forget(@Query({ schema: ClientName }) name: z.output<typeof ClientName>) {
    return this.clients.forget(name);
  }

  @Get('faults')
  @Reads(['Manage'])
  @ApiOperation({ summary: "What the policies' MQTT clients were refused or have missed, newest first" })
  listFaults(@Query({ schema: FaultQuery }) { policy }: z.output<typeof FaultQuery>) {
    return this.faults.list(policy);
  }
}
