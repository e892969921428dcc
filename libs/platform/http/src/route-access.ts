// What a route says about who may call it. The library `access` enforces it.
import { applyDecorators, HttpCode, Post, SetMetadata, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Permission } from '#core/api';
import type { BodyConfig } from './bodies.js';

export const NEEDS = Symbol('needs');
export const UNAUDITED = Symbol('unaudited');

/** The caller's policy must have one of the permissions. With none given, any policy will do. */
export const Requires = (...anyOf: Permission[]) =>
  applyDecorators(SetMetadata(NEEDS, anyOf), ApiExtension('x-permissions', anyOf));

/** The route needs no policy. */
export const Public = (config: BodyConfig = {}) =>
  applyDecorators(SetMetadata(NEEDS, []), RouteConfig({ isPublic: true, ...config }));

/** The route only asks, or carries traffic and not configuration. */
export const Unaudited = () => SetMetadata(UNAUDITED, true);

/** The route is a POST that asks something of the hub or a device. It answers 200, and is not audited. */
export const Ask = (path?: string) => applyDecorators(Post(path), Unaudited(), HttpCode(200));

/** No HTTP service starts without one. */
export abstract class RequestGuard implements CanActivate {
  /** Runs for every request before its body is read, so that an anonymous caller cannot make the hub parse anything. */
  abstract identify(request: FastifyRequest): Promise<void>;
  abstract canActivate(context: ExecutionContext): boolean;
}
