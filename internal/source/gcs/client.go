// Package gcs lists Google Cloud Storage buckets, and writes files to them.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"cloud.google.com/go/storage"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
)

// Scheme starts the URL of a bucket.
const Scheme = "gs"

const (
	serviceEndpoint = "https://storage.googleapis.com/storage/v1/"
	// requestTime bounds the wait for a reply, and then the reading of it.
	requestTime = time.Minute
	// discoveryTime bounds the library's retries, which have no end of their own.
	discoveryTime = 2 * time.Minute
	connectTime   = 30 * time.Second
)

// Client is a connection to the service, or to the emulator that STORAGE_EMULATOR_HOST names.
type Client struct {
	storage  *storage.Client
	http     *http.Client
	endpoint string
	// billingProject pays for requests to requester-pays buckets.
	billingProject string
}

// Connect finds the Application Default Credentials, and checks that they give a token.
func Connect(ctx context.Context, billingProject string) (*Client, error) {
	// With its own dialer, a transport speaks HTTP/1.1. A connection for each request
	// spreads the load, and a reply that has to wait does so outside our memory.
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTime}).DialContext, TLSHandshakeTimeout: connectTime,
		MaxIdleConnsPerHost: 4096, IdleConnTimeout: requestTime, ResponseHeaderTimeout: requestTime,
	}
	c := &Client{http: &http.Client{Transport: transport}, endpoint: serviceEndpoint, billingProject: billingProject}

	var err error
	if host := os.Getenv("STORAGE_EMULATOR_HOST"); host != "" {
		c.endpoint, err = emulatorEndpoint(host)
	} else {
		c.http, err = authenticate(ctx, transport)
	}
	if err != nil {
		return nil, err
	}
	c.storage, err = storage.NewClient(ctx, option.WithHTTPClient(c.http), option.WithEndpoint(c.endpoint))
	return c, err
}

// emulatorEndpoint reads the variable as the library does.
func emulatorEndpoint(host string) (string, error) {
	if !strings.Contains(host, "://") {
		host = "http://" + host
	}
	parsed, err := url.Parse(host)
	if err != nil || parsed.Host == "" {
		return "", errors.New("STORAGE_EMULATOR_HOST is not a host and port, such as localhost:4443")
	}
	parsed.Path = "/storage/v1/"
	return parsed.String(), nil
}

func authenticate(ctx context.Context, transport http.RoundTripper) (*http.Client, error) {
	const advice = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file"
	found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{storage.ScopeFullControl}})
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, connectTime)
		defer cancel()
		_, err = found.Token(ctx)
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("found no working Google credentials: %s (%s)", advice, cause)
	}
	return httptransport.NewClient(&httptransport.Options{Credentials: found, BaseRoundTripper: transport, DisableTelemetry: true})
}

func (c *Client) bucket(name string) *storage.BucketHandle {
	return c.storage.Bucket(name).UserProject(c.billingProject)
}

// buckets returns the buckets of a project.
func (c *Client) buckets(ctx context.Context, project string) ([]*storage.BucketAttrs, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTime)
	defer cancel()
	var found []*storage.BucketAttrs
	for buckets := c.storage.Buckets(ctx, project); ; {
		bucket, err := buckets.Next()
		if errors.Is(err, iterator.Done) {
			return found, nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot list the buckets of the project %s: %w", project, err)
		}
		found = append(found, bucket)
	}
}
