import { CloudFront } from '@aws-sdk/client-cloudfront';

const cdn = ({ aws }) => aws.client(CloudFront);

export async function readCloudFront(world, address) {
  const Id = world.ids[address];
  if (!address.includes('distribution')) return (await cdn(world).getOriginAccessControl({ Id })).OriginAccessControl;
  const { DistributionConfig: config } = await cdn(world).getDistributionConfig({ Id });
  config.Restrictions.GeoRestriction.Items?.sort();
  // After an update, the emulator has "None" in these two where it had nothing.
  delete config.ViewerCertificate.Certificate;
  for (const origin of config.Origins.Items) delete origin.OriginShield;
  return config;
}

/** `edit` changes the configuration in place. A setting that is not reverted is put back as it was read. */
function distribution(name, setting, risk, edit, refused) {
  const address = `aws_cloudfront_distribution.${name}`;
  let original;
  const write = async (world, DistributionConfig) => {
    const Id = world.ids[address];
    const { ETag } = await cdn(world).getDistribution({ Id });
    await cdn(world).updateDistribution({ Id, IfMatch: ETag, DistributionConfig });
  };
  const change = async (world) => {
    original = await readCloudFront(world, address);
    const edited = structuredClone(original);
    edit(edited, world.ids);
    await write(world, edited);
  };
  return [`${address} ${setting} ${risk}`, change, refused && { refused, undo: (world) => write(world, original) }];
}

const control = (setting, risk, patch) => [
  `aws_cloudfront_origin_access_control.full ${setting} ${risk}`,
  async (world) => {
    const Id = world.ids['aws_cloudfront_origin_access_control.full'];
    const { OriginAccessControl, ETag } = await cdn(world).getOriginAccessControl({ Id });
    const OriginAccessControlConfig = { ...OriginAccessControl.OriginAccessControlConfig, ...patch };
    await cdn(world).updateOriginAccessControl({ Id, IfMatch: ETag, OriginAccessControlConfig });
  },
];

const remove = (address, call) => [
  `${address} existence high`,
  (world) => cdn(world)[call]({ Id: world.ids[address], IfMatch: world.attributes[address].etag }),
  { refused: 'deleted' },
];

const set = Object.assign;
const STAYS = 'not-revertible';

export const cloudFrontCases = [
  distribution('full', 'enabled', 'high', (config) => set(config, { Enabled: false })),
  distribution('full', 'web_acl_id', 'high', (config) => set(config, { WebACLId: '' })),
  distribution('full', 'viewer_protocol_policy', 'high', (config) =>
    set(config.DefaultCacheBehavior, { ViewerProtocolPolicy: 'allow-all' }),
  ),
  distribution('full', 'minimum_protocol_version', 'high', (config) =>
    set(config.ViewerCertificate, { MinimumProtocolVersion: 'TLSv1_2016' }),
  ),
  distribution('full', 'restrictions', 'high', (config) =>
    set(config.Restrictions, { GeoRestriction: { RestrictionType: 'none', Quantity: 0 } }),
  ),
  distribution('full', 'default_root_object', 'medium', (config) => set(config, { DefaultRootObject: '' })),
  distribution(
    'full',
    'viewer_certificate',
    'medium',
    (config, ids) => set(config.ViewerCertificate, { ACMCertificateArn: ids['aws_acm_certificate.edge[1]'] }),
    STAYS,
  ),
  distribution('full', 'aliases', 'medium', (config) => set(config, { Aliases: { Quantity: 0 } }), STAYS),
  distribution(
    'full',
    'logging_config',
    'high',
    (config) => set(config.Logging, { Enabled: false, Bucket: '' }),
    STAYS,
  ),
  distribution(
    'full',
    'origin',
    'high',
    (config) => set(config.Origins.Items[0], { DomainName: 'example.net' }),
    STAYS,
  ),
  distribution(
    'full',
    'custom_header',
    'medium',
    (config) => set(config.Origins.Items[0].CustomHeaders.Items[0], { HeaderValue: 'other' }),
    STAYS,
  ),
  distribution(
    'full',
    'default_cache_behavior',
    'medium',
    (config) => set(config.DefaultCacheBehavior.AllowedMethods, { Quantity: 3, Items: ['GET', 'HEAD', 'OPTIONS'] }),
    STAYS,
  ),
  distribution(
    'full',
    'ordered_cache_behavior',
    'high',
    (config) =>
      set(config, {
        CacheBehaviors: { Quantity: 1, Items: [{ ...config.DefaultCacheBehavior, PathPattern: '/x/*' }] },
      }),
    STAYS,
  ),
  control('signing_behavior', 'high', { SigningBehavior: 'never' }),
  control('origin_access_control_origin_type', 'medium', { OriginAccessControlOriginType: 'lambda' }),
  control('name', 'low', { Name: 'mine' }),
  control('description', 'low', { Description: 'Mine' }),
  remove('aws_cloudfront_origin_access_control.min', 'deleteOriginAccessControl'),
  remove('aws_cloudfront_distribution.min', 'deleteDistribution'),
];
