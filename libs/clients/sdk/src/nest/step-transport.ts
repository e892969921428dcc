import { applyDecorators, Catch, UseFilters, type RpcExceptionFilter } from '@nestjs/common';
import { MessagePattern, Server, type CustomTransportStrategy } from '@nestjs/microservices';
import { lastValueFrom, throwError, type Observable } from 'rxjs';
import { must } from '#core/base';

/** Nest would swap the error for a generic one, and the host decides by the original. */
@Catch()
class Rethrow implements RpcExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

export const stepDecorator = (step: string): MethodDecorator =>
  applyDecorators(MessagePattern({ task: step }), UseFilters(new Rethrow()));

interface Host {
  close(): Promise<void>;
}

/** A host as a Nest microservice transport: guards, interceptors and injection work as on any other. */
export abstract class StepTransport extends Server implements CustomTransportStrategy {
  #host: Host | undefined;

  /** The controllers are known by now. */
  protected abstract start(): Host | Promise<Host>;

  async listen(started: (error?: unknown) => void): Promise<void> {
    try {
      this.#host = await this.start();
    } catch (error) {
      return started(error);
    }
    started();
  }

  async close(): Promise<void> {
    await this.#host?.close();
  }

  on(): never {
    throw new Error("This transport has no events of its own. Mark a controller's methods.");
  }

  unwrap<Unwrapped>(): Unwrapped {
    return this.#host as Unwrapped;
  }

  protected has(step: string): boolean {
    return Boolean(this.#handlerOf(step));
  }

  protected async call<Result>(step: string, context: object, payload?: unknown): Promise<Result> {
    const handler = must(this.#handlerOf(step), 'only a step with a handler is called');
    const reply: Observable<unknown> = this.transformToObservable(handler(payload, context));
    return (await lastValueFrom(reply, { defaultValue: undefined })) as Result;
  }

  #handlerOf(step: string) {
    return this.getHandlerByPattern(this.normalizePattern({ task: step }));
  }
}
