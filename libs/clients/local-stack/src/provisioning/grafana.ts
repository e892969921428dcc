// Grafana's provisioning files are written in the JSON form of YAML.
const SSL_MODES = ['require', 'verify-ca', 'verify-full'];

/** docker-compose.yml mounts tools/grafana at this path. */
export const GRAFANA_DASHBOARDS = JSON.stringify({
  apiVersion: 1,
  providers: [{ name: 'Tidegate', type: 'file', options: { path: '/etc/tidegate/dashboards' } }],
});

const PROMETHEUS = {
  name: 'Prometheus',
  uid: 'prometheus',
  type: 'prometheus',
  access: 'proxy',
  editable: false,
  url: 'http://prometheus:9090',
};

/** The dashboard refers to the `uid`. */
export function grafanaDataSources(reader: URL | undefined): string {
  const dataSource = reader && {
    name: 'Tidegate',
    uid: 'tidegate',
    type: 'postgres',
    access: 'proxy',
    isDefault: true,
    editable: false,
    url: `${reader.hostname}:${reader.port || 5432}`,
    user: reader.username,
    secureJsonData: { password: decodeURIComponent(reader.password) },
    jsonData: {
      database: decodeURIComponent(reader.pathname.slice(1)),
      sslmode: SSL_MODES.find((mode) => mode === reader.searchParams.get('sslmode')) ?? 'disable',
      postgresVersion: 1400,
      timeInterval: '1s',
      maxOpenConns: 10,
      maxIdleConns: 2,
    },
  };
  // Grafana would read a lone "$" as the start of a variable.
  return JSON.stringify(
    { apiVersion: 1, datasources: [...(dataSource ? [dataSource] : []), PROMETHEUS] },
    null,
    2,
  ).replaceAll('$', () => '$$');
}
