import { expect, onTestFinished, test } from 'vitest';
import { eventually, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { GREENHOUSE, savedProject, SECRET } from '../testing/project-files.js';

const hub = useSharedHub();

test('a project becomes a running job, once what it lists is settled', async () => {
  const [name, folder] = [unique('greenhouse'), savedProject(GREENHOUSE)];
  const create = (...words: string[]) => hub.cli('job', 'create', name, ...words);
  for (const words of [[], ['query.sql', '--project', folder]])
    expect(await create(...words)).toMatchObject({ code: 1, stderr: expect.stringMatching(/exactly one of/) });

  const refused = await create('--project', folder);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/--output dry=TARGET.*no data set "beds"/s) });
  const [, sample] = /only with --reference (\S+)\.$/m.exec(refused.stderr);

  const dry = await hub.define([typed('crop String'), typed('moisture Decimal'), typed('seen DateTime')]);
  const options = ['--reference', sample, '--output', `dry=${dry.name}`, '--out-of-order', '1', '--json'];
  const created = await create('--project', folder, ...options, '--start', 'latest');
  onTestFinished(async () => {
    await hub.request('DELETE', `/api/jobs/${name}`);
    await hub.request('DELETE', dry.route);
  });
  expect(created.code, created.stderr).toBe(0);
  expect(JSON.parse(created.stdout)).toMatchObject({
    inputs: { probes: { stream: 'telemetry' }, beds: { file: { format: 'csv' } } },
    policy: 'drop',
    outOfOrderSeconds: 1,
    lateArrivalSeconds: -1,
  });
  expect(JSON.stringify([refused, created])).not.toContain(SECRET);

  const device = await hub.connectedDevice();
  await device.send({ bed: 'north', moisture: 0.25, time: new Date(Date.now() + 1000) });
  await eventually(async () => expect(await dry.read()).toMatchObject([{ crop: 'kale', moisture: 25 }]));
});
