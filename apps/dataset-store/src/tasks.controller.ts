import { Controller } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import { OnTask } from '#clients/sdk/worker-transport';
import type { LogRecord } from '#core/events';
import { Fillers } from '#data/data-sets';
import type { Task } from '#streams/leases';

@Controller()
export class TasksController {
  constructor(private readonly fillers: Fillers) {}

  @OnTask('open')
  open(@Ctx() task: Task) {
    return this.fillers.open(task);
  }

  @OnTask('process')
  process(@Ctx() task: Task, @Payload() records: LogRecord[]) {
    return this.fillers.process(task, records);
  }

  @OnTask('warn')
  warn() {
    return this.fillers.warn();
  }

  @OnTask('close')
  close(@Ctx() task: Task) {
    return this.fillers.close(task);
  }
}
