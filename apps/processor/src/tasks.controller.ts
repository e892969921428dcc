import { Controller, Module } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { LogRecord } from '#core/events';
import { RunningProcessors } from '#processing/processors';
import type { CloseReason, DueTimers, StoredState, Task } from '#streams/leases';
import { OnTask } from './worker-transport.js';

@Controller()
class TasksController {
  constructor(private readonly processors: RunningProcessors) {}

  @OnTask('open')
  open(@Ctx() task: Task, @Payload() state: StoredState) {
    return this.processors.open(task, state);
  }

  @OnTask('process')
  process(@Ctx() task: Task, @Payload() records: LogRecord[]) {
    return this.processors.process(task, records);
  }

  @OnTask('fireTimers')
  fireTimers(@Ctx() task: Task, @Payload() due: DueTimers) {
    return this.processors.fireTimers(task, due);
  }

  @OnTask('warn')
  warn(@Ctx() task: Task, @Payload() problem: string) {
    return this.processors.warn(task, problem);
  }

  @OnTask('close')
  close(@Ctx() task: Task, @Payload() reason: CloseReason) {
    return this.processors.close(task, reason);
  }
}

@Module({ controllers: [TasksController], providers: [RunningProcessors] })
export class TasksModule {}
