import { useQuery } from '@tanstack/react-query';
import type { Loss } from '#core/api';
import type { LossQuestion } from '#hub/apply';
import { call } from './client';

export type Doomed = Pick<LossQuestion, 'kind' | 'name'>;

export const countLoss = (question: Doomed & { change?: object }): Promise<Loss> =>
  call<Loss>('POST', '/api/losses', { body: question });

/** It is not cached, since an old count would mislead. */
export const useLoss = (doomed: Doomed) =>
  useQuery({ queryKey: ['loss', doomed], queryFn: () => countLoss(doomed), gcTime: 0 });
