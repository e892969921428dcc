import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from '#settings';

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

  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('preHandler', async ({ routeOptions, headers }, reply) => {
    if (/^\/api\/docs\/?$/.test(routeOptions.url ?? '') && !headers.accept?.includes('text/html'))
      return reply.send(document);
  });
  SwaggerModule.setup('api/docs', app, document, { raw: ['json'], swaggerOptions: { validatorUrl: null } });
}
