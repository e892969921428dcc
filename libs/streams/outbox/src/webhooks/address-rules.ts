import { BlockList, isIP } from 'node:net';
import { itemAt } from '#core/base';

/** Each is an address, a range such as `10.0.0.0/8`, or in `allowed` a host name. */
export interface AddressRules {
  readonly internal: readonly string[];
  readonly allowed: readonly string[];
}

const THIS_MACHINE = ['127.0.0.0/8', '0.0.0.0/8', '::/127'];
/** With the cloud providers' metadata services that lie outside those ranges. */
const LINK_LOCAL = [
  '169.254.0.0/16',
  'fe80::/10',
  '64:ff9b::a9fe:0/112',
  'fd00:ec2::254',
  '100.100.100.200',
  '168.63.129.16',
];

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function covers(ranges: readonly string[], address: string): boolean {
  const list = new BlockList();
  for (const [base, bits] of ranges.map((range) => range.split('/') as [string, string?])) {
    if (isIP(base)) list.addSubnet(base, Number(bits ?? (isIP(base) === 6 ? 128 : 32)), familyOf(base));
  }
  return list.check(itemAt(address.split('%'), 0), familyOf(address));
}

/** Why a webhook may not reach this address of its host. Nothing, if it may. */
export function refusalOf(host: string, address: string, { internal, allowed }: AddressRules): string | undefined {
  if (allowed.includes(host) || covers(allowed, address)) return undefined;
  if (covers(LINK_LOCAL, address)) return 'a link-local address';
  return covers([...THIS_MACHINE, ...internal], address) ? "one of the hub's own addresses" : undefined;
}
