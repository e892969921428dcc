import { Module } from '@nestjs/common';
import { ClientCertificates } from './client-certificates.js';
import { ServerCertificate } from './server-certificate.js';

@Module({ providers: [ServerCertificate, ClientCertificates], exports: [ServerCertificate, ClientCertificates] })
export class TlsModule {}
