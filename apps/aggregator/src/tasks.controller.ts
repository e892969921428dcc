import { Controller } from '@nestjs/common';
import { Ctx } from '@nestjs/microservices';
import { OnTask } from '#clients/sdk/worker-transport';
import { JobDriver } from '#processing/jobs';
import type { HeldTask } from '#streams/leases';

@Controller()
export class TasksController {
  constructor(private readonly jobs: JobDriver) {}

  @OnTask('drive')
  drive(@Ctx() task: HeldTask) {
    return this.jobs.drive(task);
  }
}
