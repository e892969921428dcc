import { expect, onTestFinished, test } from 'vitest';
import { eventually, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addChannel, mailServer, noticesOf } from '../channels/helpers.js';
import { receiver } from '../receiver.js';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test('a channel is made and tested, keeps its password through an edit, and shows its trouble', async () => {
  const name = unique('on-call');
  const { mails, logins, email } = await mailServer();
  await me.go('Channels');
  await me.open('New channel');
  await me.fill({ Name: name, To: email.to[0], From: email.from, 'Mail server': email.url });
  await me.fill({ 'User name': 'hub', Password: 'frost' });
  await me.field('Tell it of the hub’s own troubles').uncheck();
  await me.inspect('new-channel');
  await me.confirm('Create');
  onTestFinished(() => hub.call('DELETE', `/api/channels/${name}`));
  await me.press('Test', me.row(name));
  await me.see('no TLS that can be verified');
  me.expectRefusal(502);

  await me.open('Edit', me.row(name));
  await me.fill({ 'Send the password even without verified TLS': true, Template: 'Look at {deviceID}' });
  await me.press('Save');
  await me.see('Did you mean "deviceId"?');
  me.expectRefusal(400);
  await me.fill({ Template: 'Look at {deviceId}\n{raisedAt}' });
  await me.confirm('Save');
  await me.press('Test', me.row(name));
  await me.see('took the test notice');
  expect(logins).toMatchObject([{ password: 'frost' }]);
  expect(mails).toMatchObject([{ headers: { Subject: 'Look at test-device' }, text: expect.stringMatching(/5:30$/) }]);

  let status = 400;
  const { url, requests } = await receiver((response) => response.writeHead(status).end());
  const hook = await addChannel(hub, { webhook: { url, headers: { key: 'k3y' } } });
  await hook.tell(noticesOf(1));
  await me.go('Overview');
  await me.see('The hub gave up on 1 notice');
  await me.follow(hook.name);
  await me.see('Send again');
  await me.inspect('channels');
  await me.open('Edit', me.row(hook.name));
  await me.fill({ Headers: 'key: (hidden)\nsite: north' });
  await me.inspect('edit-channel');
  await me.confirm('Save');
  status = 200;
  await me.open('Send again', me.row(hook.name));
  await me.see('f0', me.front);
  await me.inspect('undelivered-notices');
  await me.confirm('Send again');
  await me.see('Working', me.row(hook.name));
  await eventually(() => expect(requests.at(-1).headers).toMatchObject({ key: 'k3y', site: 'north' }));
});
