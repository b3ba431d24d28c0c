/** The types that hold data or a confirmation, each with the properties that CloudFormation cannot change in place. */
const REPLACING = {
  'AWS::DynamoDB::Table': ['TableName', 'KeySchema', 'LocalSecondaryIndexes', 'ImportSourceSpecification'],
  'AWS::KMS::Key': ['KeySpec', 'KeyUsage', 'MultiRegion', 'Origin'],
  'AWS::SNS::Topic': ['TopicName', 'FifoTopic'],
  'AWS::SNS::Subscription': ['TopicArn', 'Protocol', 'Endpoint'],
  'AWS::SQS::Queue': ['QueueName', 'FifoQueue'],
  'AWS::CloudTrail::Trail': ['TrailName'],
  'AWS::S3::Bucket': ['BucketName', 'BucketNamePrefix', 'BucketNamespace'],
  'AWS::Logs::LogGroup': ['LogGroupName'],
};

/** A template's stateful resources, each with what must stay the same for an upgrade to keep it. */
export function statefulIn({ Resources }) {
  return Object.entries(Resources)
    .filter(([, { Type }]) => REPLACING[Type])
    .map(([id, { Type, Properties = {} }]) => ({
      id,
      type: Type,
      replacing: Object.fromEntries(Object.entries(Properties).filter(([name]) => REPLACING[Type].includes(name))),
    }));
}
