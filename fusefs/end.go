package fusefs

// End stores what is pending and makes [Server.Wait] return, without unmounting.
// It is for a mount that is gone from this namespace, while a copy in another
// one, or a lazy unmount, keeps the connection alive.
func (s *Server) End() { s.finish() }
