import { Controller, Module } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { LogRecord } from '#core/events';
import { RunningProcessors } from '#processing/processors';
import { isRoute, RunningRoutes } from '#processing/routes';
import type { CloseReason, StoredState, Task, TaskHandler } from '#streams/leases';
import { OnTask } from './worker-transport.js';

@Controller()
class TasksController {
  constructor(
    private readonly processors: RunningProcessors,
    private readonly routes: RunningRoutes,
  ) {}

  @OnTask('open')
  open(@Ctx() task: Task, @Payload() state: StoredState) {
    return this.#workOf(task).open(task, state);
  }

  @OnTask('process')
  process(@Ctx() task: Task, @Payload() records: LogRecord[]) {
    return this.#workOf(task).process(task, records);
  }

  @OnTask('warn')
  warn(@Ctx() task: Task, @Payload() problem: string) {
    return this.#workOf(task).warn(task, problem);
  }

  @OnTask('close')
  close(@Ctx() task: Task, @Payload() reason: CloseReason) {
    return this.#workOf(task).close(task, reason);
  }

  #workOf({ group }: Task): TaskHandler {
    return isRoute(group) ? this.routes : this.processors;
  }
}

@Module({ controllers: [TasksController], providers: [RunningProcessors, RunningRoutes] })
export class TasksModule {}
