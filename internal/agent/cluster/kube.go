package cluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

const callLimit = 10 * time.Second

// kube calls one namespace. client-go's typed clients would link every group of the API, and double the binary.
type kube struct {
	namespace, host string
	core, leases    *rest.RESTClient
}

// connect takes KUBECONFIG, or the user's file, or else the config of the pod that it runs in.
func connect(namespace string) (*kube, error) {
	// The agent tells of an outage once, in its own log.
	klog.SetLogger(klog.Logger{})
	source := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	config, err := source.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("there is no cluster to use; set KUBECONFIG, or run the agent in a pod: %w", err)
	}
	own, _, _ := source.Namespace() // it has been read
	k, scheme := &kube{namespace: cmp.Or(namespace, own), host: config.Host}, runtime.NewScheme()
	if err := cmp.Or(corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.NegotiatedSerializer, config.QPS, config.Burst, config.UserAgent = serializer.NewCodecFactory(scheme).WithoutConversion(), 200, 400, "usher"
	clientOf := func(path string, group schema.GroupVersion) (*rest.RESTClient, error) {
		own := rest.CopyConfig(config)
		own.APIPath, own.GroupVersion = path, &group
		return rest.RESTClientFor(own)
	}
	if k.core, err = clientOf("/api", corev1.SchemeGroupVersion); err == nil {
		k.leases, err = clientOf("/apis", coordinationv1.SchemeGroupVersion)
	}
	return k, err
}

// in names a kind of the namespace, or one object of it.
func (k *kube) in(request *rest.Request, resource, name string) *rest.Request {
	if request = request.Namespace(k.namespace).Resource(resource); name != "" {
		request = request.Name(name)
	}
	return request
}

// do makes a call, and reads its answer into an object unless that is nil.
func do(ctx context.Context, request *rest.Request, into runtime.Object) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	result := request.Do(ctx)
	if into == nil {
		return result.Error()
	}
	return result.Into(into)
}

// isRefusal reports whether the API server has said no, and would again.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) || apierrors.IsRequestEntityTooLargeError(err)
}

func unless(is func(error) bool, err error) error {
	if is(err) {
		return nil
	}
	return err
}
