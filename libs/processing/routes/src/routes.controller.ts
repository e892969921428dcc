import { Body, Controller } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { ROUTE } from '#core/api';
import { Ask, Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { Routes } from './routes.js';
import { Trial } from './trial.js';

@Controller(ROUTE.path)
export class RoutesController extends ResourceController(ROUTE, Routes, {
  create: 'Create a route, which copies messages to a stream or a definition',
  list: 'The routes',
  get: 'A route, with its counts and lag',
  update: 'Replace a route. It goes on where it was',
  delete: 'Delete a route. Its copies stay',
}) {
  @Ask('test')
  @Requires('Manage')
  @ApiOperation({ summary: 'Try a condition on a sample message' })
  test(@Body({ schema: Trial }) trial: Trial) {
    return this.store.try(trial);
  }
}
