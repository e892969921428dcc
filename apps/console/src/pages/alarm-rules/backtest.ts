import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import type { BacktestProgress, BacktestUpdate, Wire } from '#core/api';
import { hub } from '../../api/client';
import { serverEventsOf } from '../../api/server-events';

/** Runs one backtest at a time, which ends with the page. `bodyOf` may throw for a draft that is not whole. */
export function useBacktest<Asked>(bodyOf: (asked: Asked) => object, blame: (error: Error) => Error) {
  const [progress, setProgress] = useState<BacktestProgress>();
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);

  async function run(asked: Asked) {
    running.current?.abort();
    const { signal } = (running.current = new AbortController());
    setProgress(undefined);
    const headers = { accept: 'text/event-stream' };
    const response = await hub.request('POST /api/alarm-rules/backtest', { body: bodyOf(asked), headers, signal });
    for await (const { data } of serverEventsOf(response)) {
      const update = JSON.parse(data) as Wire<BacktestUpdate>;
      if ('result' in update) return update.result;
      if ('error' in update) throw new Error(update.error);
      setProgress(update.progress);
    }
    throw new Error('The hub broke off before it had read everything. Try again.');
  }

  const backtest = useMutation({
    mutationFn: (asked: Asked) => run(asked).catch((error: Error) => Promise.reject(blame(error))),
  });
  const stop = () => {
    running.current?.abort();
    backtest.reset();
  };
  return { ...backtest, progress, stop };
}
