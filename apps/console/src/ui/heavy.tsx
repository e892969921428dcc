// These parts load only when a page needs it.
import { lazy, Suspense, type ComponentType } from 'react';
import { Loading } from './states';

export function onDemand<Props extends object>(load: () => Promise<{ default: ComponentType<Props> }>) {
  const Part = lazy(load);
  return (props: Props) => (
    <Suspense fallback={<Loading />}>
      <Part {...props} />
    </Suspense>
  );
}

export const CodeEditor = onDemand(() => import('./code-editor'));
export const TimeChart = onDemand(() => import('./time-chart'));
export const Graph = onDemand(() => import('./graph'));
