import { unescape } from 'node:querystring';
import { applyDecorators, Injectable, SetMetadata, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { Policies, type Permission } from '#access';
import { TidegateError } from '#foundation';

const NEEDS = Symbol('needs');

/** The caller's policy must have one of the permissions. With none given, any policy will do. */
export const Requires = (...anyOf: Permission[]) =>
  applyDecorators(SetMetadata(NEEDS, anyOf), ApiExtension('x-permissions', anyOf));

export const Public = () => SetMetadata(NEEDS, 'nothing');

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly policies: Policies,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const targets = [context.getHandler(), context.getClass()];
    // A route that says nothing is closed to all but managers.
    const needs = this.reflector.getAllAndOverride<Permission[] | 'nothing' | undefined>(NEEDS, targets) ?? ['Manage'];
    if (needs !== 'nothing') await this.check(context.switchToHttp().getRequest(), needs);
    return true;
  }

  async check({ url, method, headers }: FastifyRequest, anyOf: readonly Permission[]): Promise<void> {
    // A browser that was given credentials for the docs page would send them with another site's form too.
    if (method !== 'GET' && /^(cross|same)-site$/.test(headers['sec-fetch-site'] ?? '')) {
      throw new TidegateError('access.forbidden', 'Pages of other sites may not change the hub.');
    }
    const target = url
      .split('?')[0]!
      .split('/')
      .slice(1)
      .map((segment) => unescape(segment));
    const { name, permissions } = await this.policies.authenticate(headers.authorization ?? '', target);
    if (anyOf.length > 0 && !anyOf.some((permission) => permissions.includes(permission))) {
      throw new TidegateError(
        'access.forbidden',
        `Policy "${name}" lacks ${anyOf.join(' or ')}.`,
        'Use a policy that has it.',
      );
    }
  }
}
