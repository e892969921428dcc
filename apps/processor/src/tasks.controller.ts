import { Controller } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { LogRecord } from '#events';
import type { CloseReason, StoredState, Task } from '#processor-host';
import { OnTask } from '#processor-transport';
import { RunningProcessors } from '#processors';

@Controller()
export class TasksController {
  constructor(private readonly processors: RunningProcessors) {}

  @OnTask('open')
  open(@Ctx() task: Task, @Payload() state: StoredState) {
    return this.processors.open(task, state);
  }

  @OnTask('process')
  process(@Ctx() task: Task, @Payload() records: LogRecord[]) {
    return this.processors.handlerOf(task).process(task, records);
  }

  @OnTask('warn')
  warn(@Ctx() task: Task, @Payload() problem: string) {
    return this.processors.handlerOf(task).warn(task, problem);
  }

  @OnTask('close')
  close(@Ctx() task: Task, @Payload() reason: CloseReason) {
    return this.processors.close(task, reason);
  }
}
