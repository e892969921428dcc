import { readFile } from 'node:fs/promises';
import fastifyStatic from '@fastify/static';
import { Module } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { Definitions } from '#data/data-sets';
import { DefinitionsController, ODataForwardingController } from '#data/data-sets/web';
import { IdempotentRequests } from '#data/ingestion';
import { IngestionController } from '#data/ingestion/web';
import { CommandQueue } from '#devices/commands';
import { DevicesController } from '#devices/commands/web';
import { DeviceMessagesController, UnimplementedController } from '#devices/https/web';
import {
  CertificateAuthorities,
  DeviceEntity,
  DeviceRegistry,
  DeviceSessions,
  GatewayWatch,
  HubEventRelay,
  Methods,
  TwinQueries,
  Twins,
} from '#devices/registry';
import {
  AuthoritiesController,
  IdentitiesController,
  TwinQueriesController,
  TwinsController,
} from '#devices/registry/web';
import { Checks, Losses } from '#hub/apply';
import { ChecksController, LossesController } from '#hub/apply/web';
import { DiskWatch, Expiry, HubMetrics, Overviews } from '#hub/monitoring';
import { HubController } from '#hub/monitoring/web';
import { AccessGuard, Audit, Auditor, KafkaReaders, Policies, PolicyEntity, SignIns } from '#platform/access';
import { AuditController, PoliciesController, SessionController, TokenController } from '#platform/access/web';
import { createHttpApp, serveOpenApi, servePublicly, type AnswerSchemas } from '#platform/http';
import { ClientCertificates, runService, ServerCertificate } from '#platform/service';
import { JobBinder, JobPreviews, Jobs, JobViews, References } from '#processing/jobs';
import { JobsController } from '#processing/jobs/web';
import { Processors } from '#processing/processors';
import { ProcessorsController } from '#processing/processors/web';
import { Routes } from '#processing/routes';
import { RoutesController } from '#processing/routes/web';
import {
  ConsumerGroups,
  DeadLetters,
  GroupEntity,
  GroupViews,
  OutsideStore,
  PostgresCheckpointStore,
} from '#streams/groups';
import { DeadLettersController, GroupsController } from '#streams/groups/web';
import { WebhookGuard } from '#streams/outbox';
import { DefinitionCatalog, StreamEntity, StreamEvents, Streams } from '#streams/streams';
import { StreamsController } from '#streams/streams/web';
import { CONSOLE_ASSETS, ConsoleController, routeOf } from './console.controller.js';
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
    ODataForwardingController,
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
