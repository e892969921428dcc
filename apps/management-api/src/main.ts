import { readFile } from 'node:fs/promises';
import fastifyStatic from '@fastify/static';
import { Module } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { Audit, Policies, PolicyEntity, SignIns } from '#access';
import { Checks, Losses } from '#checks';
import { CommandQueue } from '#commands';
import {
  ConsumerGroups,
  DeadLetters,
  GroupEntity,
  GroupViews,
  OutsideStore,
  PostgresCheckpointStore,
} from '#consumer-groups';
import { Definitions } from '#data-sets';
import { DefinitionCatalog } from '#definition-catalog';
import {
  CertificateAuthorities,
  DeviceEntity,
  DeviceRegistry,
  DeviceSessions,
  GatewayWatch,
  Methods,
  Twins,
} from '#devices';
import { AccessGuard, Auditor, createHttpApp, serveOpenApi, servePublicly, type AnswerSchemas } from '#http-api';
import { HubEventRelay } from '#hub-events';
import { IdempotentRequests } from '#ingestion';
import { JobBinder, JobPreviews, Jobs, JobViews, References } from '#jobs';
import { KafkaReaders } from '#kafka-readers';
import { DiskWatch, Expiry, HubMetrics } from '#operations';
import { Overviews } from '#overview';
import { Processors } from '#processors';
import { Routes } from '#routes';
import { ClientCertificates, runService, ServerCertificate } from '#runtime';
import { StreamEntity, StreamEvents, Streams } from '#streams';
import { TwinQueries } from '#twin-queries';
import { WebhookGuard } from '#webhooks';
import { AuditController } from './access/audit.controller.js';
import { PoliciesController } from './access/policies.controller.js';
import { SessionController } from './access/session.controller.js';
import { TokenController } from './access/token.controller.js';
import { DefinitionsController } from './data/definitions.controller.js';
import { LossesController } from './data/losses.controller.js';
import { StreamsController } from './data/streams.controller.js';
import { AuthoritiesController } from './devices/authorities.controller.js';
import { DevicesController } from './devices/devices.controller.js';
import { IdentitiesController } from './devices/identities.controller.js';
import { TwinQueriesController } from './devices/twin-queries.controller.js';
import { TwinsController } from './devices/twins.controller.js';
import { UnimplementedController } from './devices/unimplemented.controller.js';
import { DeviceMessagesController } from './forwarded/device-messages.controller.js';
import { IngestionController } from './forwarded/ingestion.controller.js';
import { ODataController } from './forwarded/odata.controller.js';
import { ChecksController } from './hub/checks.controller.js';
import { CONSOLE_ASSETS, ConsoleController, routeOf } from './hub/console.controller.js';
import { HubController } from './hub/hub.controller.js';
import { DeadLettersController } from './processing/dead-letters.controller.js';
import { GroupsController } from './processing/groups.controller.js';
import { JobsController } from './processing/jobs.controller.js';
import { ProcessorsController } from './processing/processors.controller.js';
import { RoutesController } from './processing/routes.controller.js';
import { Upkeep } from './upkeep.js';

@Module({
  controllers: [
    HubController,
    ConsoleController,
    SessionController,
    IdentitiesController,
    TwinsController,
    TwinQueriesController,
    DevicesController,
    DeviceMessagesController,
    AuthoritiesController,
    UnimplementedController,
    PoliciesController,
    AuditController,
    ChecksController,
    TokenController,
    StreamsController,
    DefinitionsController,
    LossesController,
    IngestionController,
    ODataController,
    GroupsController,
    ProcessorsController,
    RoutesController,
    JobsController,
    DeadLettersController,
  ],
  providers: [
    AccessGuard,
    Audit,
    { provide: APP_INTERCEPTOR, useClass: Auditor },
    SignIns,
    ServerCertificate,
    Upkeep,
    Overviews,
    DiskWatch,
    Expiry,
    HubMetrics,
    Policies,
    DeviceRegistry,
    DeviceSessions,
    GatewayWatch,
    HubEventRelay,
    Twins,
    TwinQueries,
    Methods,
    CertificateAuthorities,
    ClientCertificates,
    CommandQueue,
    Streams,
    StreamEvents,
    ConsumerGroups,
    GroupViews,
    OutsideStore,
    PostgresCheckpointStore,
    KafkaReaders,
    Processors,
    Routes,
    DeadLetters,
    DefinitionCatalog,
    Definitions,
    IdempotentRequests,
    Jobs,
    JobBinder,
    JobViews,
    JobPreviews,
    References,
    WebhookGuard,
    Checks,
    Losses,
  ],
})
class ManagementApiModule {}

await runService({
  name: 'management-api',
  module: ManagementApiModule,
  entities: [PolicyEntity, DeviceEntity, StreamEntity, GroupEntity],
  async start(context) {
    const app = await createHttpApp(context, routeOf);
    await app.register(fastifyStatic, CONSOLE_ASSETS);
    serveOpenApi(app, JSON.parse(await readFile(new URL('../answers.json', import.meta.url), 'utf8')) as AnswerSchemas);
    await servePublicly(app, context.settings);
    return app;
  },
});
