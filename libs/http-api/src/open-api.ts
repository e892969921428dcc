import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from '#settings';
import { AccessGuard } from './access-guard.js';

/** `/api/docs` is a page for a browser, and the OpenAPI document for anything else. */
export function serveOpenApi(app: NestFastifyApplication): void {
  const outline = new DocumentBuilder()
    .setTitle('Tidegate')
    .setVersion(VERSION)
    .setDescription('`x-permissions` lists the permissions that open a route. Faults are RFC 9457 problem details.')
    .addBasicAuth({ type: 'http', scheme: 'basic', description: "A policy's name and key." }, 'basic')
    .addApiKey({ type: 'apiKey', in: 'header', name: 'Authorization', description: "A policy's SAS token." }, 'sas')
    .addSecurityRequirements('basic')
    .addSecurityRequirements('sas')
    .build();
  const document = SwaggerModule.createDocument(app, outline);

  // Swagger's routes are not Nest's, so the guard does not see them by itself.
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('onRequest', async (request, reply) => {
    const route = request.routeOptions.url ?? '';
    if (!route.startsWith('/api/docs')) return;
    await app.get(AccessGuard).check(request, []);
    if (/^\/api\/docs\/?$/.test(route) && !request.headers.accept?.includes('text/html')) return reply.send(document);
  });
  SwaggerModule.setup('api/docs', app, document, { raw: ['json'], swaggerOptions: { validatorUrl: null } });
}
