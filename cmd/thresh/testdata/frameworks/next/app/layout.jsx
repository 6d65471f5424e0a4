import '../../public/shop.css';
import Cart from '../../shared/Cart.jsx';

export const dynamic = 'force-dynamic';
export const metadata = { title: 'Shop', icons: 'data:,' };

export default function Layout({ children }) {
  return (
    <html lang="en" data-quiet={process.env.SHOP_QUIET}>
      <body><Cart />{children}</body>
    </html>
  );
}
