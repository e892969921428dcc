FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.base.json tsconfig.build.json ./
COPY apps apps
COPY libs libs
COPY tools/package/src tools/package/src
RUN npx jiti tools/package/src/compile.ts && npx vite build apps/console && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
ENV NODE_ENV=production TIDEGATE_LOG_FORMAT=json
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY bin bin
COPY tools/docker/ /usr/local/bin/
# A new volume takes the owner of the folder that it is first mounted on, so not even the set-up needs root.
RUN for name in secrets tls kafka postgres workers management-api cli grafana; do install -d -o node -g node /tidegate/$name; done \
 && install -d -o node -g node /run/tidegate /processors
USER node
CMD ["tidegate", "--help"]
