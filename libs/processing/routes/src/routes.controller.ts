import { Body, Controller, Delete, Get, HttpCode, Post, Put } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { NewRoute, RouteChange } from '#core/api';
import { NameParam, Requires, Unaudited } from '#platform/http';
import { Routes } from './routes.js';
import { Trial } from './trial.js';

@Controller('api/routes')
@Requires('Manage')
export class RoutesController {
  constructor(private readonly routes: Routes) {}

  @Post()
  @ApiOperation({ summary: 'Create a route, which copies messages to a stream or a definition' })
  create(@Body({ schema: NewRoute }) route: NewRoute) {
    return this.routes.create(route);
  }

  @Post('test')
  @Unaudited()
  @HttpCode(200)
  @ApiOperation({ summary: 'Try a condition on a sample message' })
  test(@Body({ schema: Trial }) trial: Trial) {
    return this.routes.try(trial);
  }

  @Get()
  @ApiOperation({ summary: 'The routes' })
  list() {
    return this.routes.list();
  }

  @Get(':name')
  @ApiOperation({ summary: 'A route, with its counts and lag' })
  get(@NameParam() name: string) {
    return this.routes.get(name);
  }

  @Put(':name')
  @ApiOperation({ summary: 'Replace a route. It goes on where it was' })
  replace(@NameParam() name: string, @Body({ schema: RouteChange }) route: RouteChange) {
    return this.routes.replace(name, route);
  }

  @Delete(':name')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a route. Its copies stay' })
  delete(@NameParam() name: string) {
    return this.routes.delete(name);
  }
}
