//! A small certificate authority, for `--dev` and for self-managed certificates. Keys are ECDSA P-256.

use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PublicKeyData as _,
};
use time::OffsetDateTime;
use x509_parser::parse_x509_certificate;

use super::{Certificate, Error, Material, Validity};

pub struct Authority {
    certificate: Certificate,
    issuer: Issuer<'static, KeyPair>,
}

impl Authority {
    pub fn generate(common_name: &str, validity: Validity) -> Result<Self, Error> {
        let mut params = params(common_name, Vec::new(), validity)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        let key = KeyPair::generate()?;
        let certificate = Certificate::from_der("ca.crt", params.self_signed(&key)?.into())?;
        Ok(Self { certificate, issuer: Issuer::new(params, key) })
    }

    /// Restores an authority from its first certificate in `certificate`, which `key` must match.
    pub fn from_pem(certificate: &[u8], key: &[u8]) -> Result<Self, Error> {
        let certificate = Certificate::parse_first("ca.crt", certificate)?;
        let key = KeyPair::from_pem(&String::from_utf8_lossy(key))
            .map_err(|_| Error::malformed("ca.key", "it holds no PEM key"))?;
        let matches = parse_x509_certificate(&certificate.der)
            .is_ok_and(|(_, parsed)| parsed.public_key().raw == key.subject_public_key_info());
        if !matches {
            return Err(Error::malformed("ca.key", "it does not match the CA's certificate"));
        }
        let issuer = Issuer::from_ca_cert_der(&certificate.der, key)?;
        Ok(Self { certificate, issuer })
    }

    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    pub fn key_pem(&self) -> String {
        self.issuer.key().serialize_pem()
    }

    /// A server's certificate for these DNS names and IP addresses, with a new key.
    pub fn issue(&self, names: &[impl AsRef<str>], validity: Validity) -> Result<Material, Error> {
        let names = names.iter().map(|name| name.as_ref().to_owned()).collect();
        // The common name is fixed. Its limit of 64 characters is too short for a Service's DNS name, and clients
        // ignore it.
        self.sign(params("anteroom", names, validity)?, ExtendedKeyUsagePurpose::ServerAuth)
    }

    /// A client's certificate, with a new key.
    pub fn issue_client(&self, common_name: &str, validity: Validity) -> Result<Material, Error> {
        self.sign(params(common_name, Vec::new(), validity)?, ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn sign(&self, mut params: CertificateParams, purpose: ExtendedKeyUsagePurpose) -> Result<Material, Error> {
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![purpose];
        // Lets a client pick the right CA from a bundle in which two have the same subject.
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        Ok(Material {
            certificate: params.signed_by(&key, &self.issuer)?.pem().into_bytes(),
            key: key.serialize_pem().into_bytes(),
            ca: Some(self.certificate.to_pem().into_bytes()),
        })
    }
}

fn params(common_name: &str, names: Vec<String>, validity: Validity) -> Result<CertificateParams, Error> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = date(validity.not_before)?;
    params.not_after = date(validity.not_after)?;
    Ok(params)
}

fn date(time: Timestamp) -> Result<OffsetDateTime, Error> {
    OffsetDateTime::from_unix_timestamp(time.as_second()).map_err(|error| Error::Issue(error.to_string()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::tls::Trust;

    fn an_hour() -> Validity {
        Validity::from_now(Duration::from_hours(1))
    }

    #[test]
    fn a_restored_authority_issues_leaves_that_the_original_vouches_for() {
        let original = Authority::generate("ca", an_hour()).unwrap();
        let bundle = original.certificate().to_pem();
        let restored = Authority::from_pem(bundle.as_bytes(), original.key_pem().as_bytes()).unwrap();
        let validity = an_hour();
        let material = restored.issue(&["hook.ns.svc", "::1"], validity).unwrap();

        let chain = Certificate::parse_all("tls.crt", &material.certificate).unwrap();
        assert_eq!(chain[0].names, ["hook.ns.svc", "::1"]);
        assert_eq!(chain[0].validity.not_after.as_second(), validity.not_after.as_second());
        let name = "hook.ns.svc".try_into().unwrap();
        assert_eq!(Trust::from_pem(bundle.as_bytes()).unwrap().verify(&chain, Some(&name), Timestamp::now()), Ok(()));
    }

    #[test]
    fn an_authority_is_not_restored_with_the_key_of_another() {
        let [one, other] = ["one", "other"].map(|name| Authority::generate(name, an_hour()).unwrap());
        let error = Authority::from_pem(one.certificate().to_pem().as_bytes(), other.key_pem().as_bytes()).err();
        assert_eq!(error, Some(Error::malformed("ca.key", "it does not match the CA's certificate")));
    }
}
